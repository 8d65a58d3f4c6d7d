"""An assertion, as a `with` block or a decorator."""

import functools
import inspect
import re
import unittest
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, TypeVar, cast

from ._native import Status, Terms
from ._scope import Scope

_Function = TypeVar("_Function", bound=Callable[..., Any])
# How PyTorch, CuPy and Numba say that there is no GPU.
_NEEDS_A_GPU = re.compile(
    "no NVIDIA driver|No CUDA GPUs|not compiled with CUDA"
    "|cudaErrorNoDevice|cudaErrorInsufficientDriver|CudaSupportError"
)


class MemoryCheckFailed(AssertionError):
    """Its message names the lines at fault."""


class NotMeasured(unittest.SkipTest):
    """The code has run, but could not be checked, as with no GPU. pytest and unittest skip."""


class Check:
    def __init__(self, *, allowed_leak: int = -1, limit: int = -1) -> None:
        self._allowed_leak = allowed_leak
        self._limit = limit
        self._entered: list[AbstractContextManager[None]] = []

    @contextmanager
    def _open(self) -> Iterator[Scope]:
        with Scope(skips_first_uses=self._allowed_leak >= 0, starts_driver=True) as scope:
            why_unmeasured = scope.message
            try:
                yield scope
            except Exception as error:
                if why_unmeasured and _NEEDS_A_GPU.search(repr(error)):
                    raise NotMeasured(why_unmeasured) from error
                raise

    def _require(self, scope: Scope) -> None:
        __tracebackhide__ = True
        if scope.message:
            raise NotMeasured(scope.message)
        if self._allowed_leak >= 0:
            scope.drop_caches_and_garbage()
        status, message = scope.judge(Terms(allowed_leak=self._allowed_leak, limit=self._limit))
        if status == Status.UNAVAILABLE:
            raise NotMeasured(message)
        if status != Status.OK:
            raise MemoryCheckFailed(message)

    @contextmanager
    def _block(self) -> Iterator[None]:
        __tracebackhide__ = True
        with self._open() as scope:
            yield
            self._require(scope)

    def __enter__(self) -> None:
        self._entered.append(self._block())
        self._entered[-1].__enter__()

    def __exit__(self, *error: Any) -> None:
        __tracebackhide__ = True
        self._entered.pop().__exit__(*error)

    def __call__(self, function: _Function) -> _Function:
        """Calling a generator or a coroutine does not run it, so it is checked as it runs."""
        wrap: Callable[[Any], Callable[..., Any]] = self._around_function
        if inspect.isgeneratorfunction(function):
            wrap = self._around_generator
        elif inspect.isasyncgenfunction(function):
            wrap = self._around_async_generator
        elif inspect.iscoroutinefunction(function):
            wrap = self._around_coroutine
        return cast(_Function, functools.wraps(function)(wrap(function)))

    def _around_function(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def checked(*arguments: object, **options: object) -> object:
            __tracebackhide__ = True
            with self._open() as scope:
                result = function(*arguments, **options)
                # Another decorator may have hidden what kind of function this is.
                wrap = {
                    GeneratorType: self._around_generator,
                    AsyncGeneratorType: self._around_async_generator,
                    CoroutineType: self._around_coroutine,
                }.get(type(result))
                with suppress(NotMeasured) if wrap else nullcontext():
                    self._require(scope)
            return wrap(lambda: result)() if wrap else result

        return checked

    def _around_coroutine(self, function: Callable[..., Any]) -> Callable[..., Any]:
        # A coroutine's work is done by the tasks and threads that it awaits, so the scope does not
        # pause at an await.
        async def checked(*arguments: object, **options: object) -> object:
            __tracebackhide__ = True
            with self._block():
                return await function(*arguments, **options)

        return checked

    @contextmanager
    def _one_iteration(self) -> Iterator["_YieldGuard"]:
        with self._open() as scope:
            guard = _YieldGuard(scope)
            yield guard
            scope.excuse([guard.latest])  # the variable of the caller's loop still holds it
            # A generator that is dropped is closed by the garbage collector, where nobody could
            # catch NotMeasured.
            with suppress(NotMeasured) if guard.is_closed else nullcontext():
                self._require(scope)

    def _around_generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def checked(*arguments: object, **options: object) -> Generator[object, object, object]:
            with self._one_iteration() as guard:
                inner = function(*arguments, **options)
                while not guard.is_closed:
                    try:
                        guard.latest = guard.resume(inner.send, inner.throw)
                    except StopIteration as end:
                        return end.value
                    with guard:
                        guard.sent = yield guard.latest
                inner.close()
            return None

        return checked

    def _around_async_generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def checked(*arguments: object, **options: object) -> AsyncGenerator[object, object]:
            with self._one_iteration() as guard:
                inner = function(*arguments, **options)
                while not guard.is_closed:
                    try:
                        guard.latest = await guard.resume(inner.asend, inner.athrow)
                    except StopAsyncIteration:
                        return
                    with guard:
                        guard.sent = yield guard.latest
                await inner.aclose()

        return checked


class _YieldGuard:
    """Surrounds each `yield` of a checked generator. It pauses the scope, since what the caller
    allocates meanwhile is not the generator's, and keeps what the caller sends or throws."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._thrown: BaseException | None = None
        self.latest: object = None
        self.sent: object = None
        self.is_closed = False

    def __enter__(self) -> None:
        self._scope.pause()

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        self._scope.resume()
        self.is_closed = isinstance(error, GeneratorExit)
        self._thrown = None if self.is_closed else error
        return True

    def resume(self, send: Callable[[object], Any], throw: Callable[[BaseException], Any]) -> Any:
        sent, thrown = self.sent, self._thrown
        self.sent = self._thrown = None
        return send(sent) if thrown is None else throw(thrown)
