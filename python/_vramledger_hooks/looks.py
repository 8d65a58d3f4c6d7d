"""A look at the program's own objects, for the roles of its tensors and the keepers of its piles.

The watcher has the main thread take a look between two instructions: when a pile or a model is new,
and after a backward pass that set a new peak. docs/profile.md states the times below.
"""

from __future__ import annotations

import atexit
import gc
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from . import keepers, names, roles, watcher

_LONGEST_SEARCH = 2.0  # seconds


class _Budget:
    """Some seconds, and a two-hundredth of the run besides."""

    def __init__(self, seconds: float) -> None:
        self._left, self._start = seconds, time.monotonic()

    def left(self) -> float:
        return self._left + (time.monotonic() - self._start) / 200

    @contextmanager
    def spending(self) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            self._left -= time.monotonic() - start


_for_models, _for_roles, _for_keepers = _Budget(1.0), _Budget(0.1), _Budget(5.0)
_is_started = _is_looking = False
_climbs_seen: dict[int | None, int] = {}  # by the id of the optimizer that asked


def _is_from_a_signal(error: Exception) -> bool:
    """A handler that has removed itself is still known by its file, if that is the user's."""
    handlers = [
        getattr(signal.getsignal(each), "__code__", None) for each in signal.valid_signals()
    ]
    return any(
        frame.f_code in handlers or names.is_users_file(frame.f_code.co_filename)
        for frame, _ in traceback.walk_tb(error.__traceback__)
    )


@contextmanager
def _other_threads_paused() -> Iterator[None]:
    """While we refer to the whole heap, another thread's frees would come late."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(max(interval, _LONGEST_SEARCH + 1))
    try:
        # A thread that is waiting already gets its turn after the old interval.
        last_turn = time.monotonic() + min(2 * interval, 0.1)
        while len(sys._current_frames()) > 1 and time.monotonic() < last_turn:
            pass
        yield
    finally:
        sys.setswitchinterval(interval)


def _find_roles(optimizer: Any, wants_new_models: bool, is_ending: bool) -> None:
    asker = None if optimizer is None else id(optimizer)
    climbs_before = _climbs_seen.get(asker)
    _climbs_seen[asker] = watcher.climbs()
    must_be_thorough = is_ending or climbs_before is None
    if wants_new_models and (_for_models.left() > 0 or is_ending):
        with _for_models.spending(), _other_threads_paused():
            roles.find_models()
        must_be_thorough = True
    if must_be_thorough or _climbs_seen[asker] != climbs_before:
        is_thorough = must_be_thorough or _for_roles.left() > 0
        with _for_roles.spending() if is_thorough else nullcontext():
            roles.report(optimizer, is_thorough)


def _take_look(optimizer: Any, is_ending: bool) -> None:
    # The watcher asks for a look at each allocation until these two have been taken.
    wants_new_models, piles = watcher.wants_new_models(), watcher.take_piles(is_ending)
    if "torch" in sys.modules:
        _find_roles(optimizer, wants_new_models, is_ending)
    if piles and _for_keepers.left() > 0:
        deadline = time.monotonic() + min(_LONGEST_SEARCH, _for_keepers.left())
        with _for_keepers.spending(), _other_threads_paused():
            keepers.report(piles, deadline)


def look(optimizer: Any = None, is_ending: bool = False) -> None:
    """Nothing that the program can see may change: no collection, no compilation, no override of
    its tensors' methods. What its signal handlers raise meanwhile goes on to it. After an error of
    our own, as with an unknown release of a framework, the run only goes unexplained."""
    global _is_looking
    if _is_looking:
        return
    _is_looking, collects = True, gc.isenabled()
    gc.disable()
    try:
        _outside_pytorch(lambda: _take_look(optimizer, is_ending))
    except Exception as error:
        if _is_from_a_signal(error):
            raise
    finally:
        _is_looking = False
        if collects:
            gc.enable()


def _outside_pytorch(action: Callable[[], None]) -> None:
    native = getattr(sys.modules.get("torch"), "_C", None)
    if native is None:
        return action()
    if native._get_tracing_state() is not None:
        return None
    # Nothing is compiled unless this module is loaded.
    is_compiled = "torch._dynamo.eval_frame" in sys.modules
    swap_compiler = native._dynamo.eval_frame.set_eval_frame if is_compiled else lambda _: None
    compiler = swap_compiler(None)
    try:
        with native.DisableTorchFunction():
            return action()
    finally:
        swap_compiler(compiler)


def after_step(optimizer: object) -> None:
    """It also stands in for the watcher's call, where the main thread only waits for another."""
    if _is_started and _climbs_seen.get(id(optimizer), 0) != watcher.climbs():
        look(optimizer)


def _look_at_exit() -> None:
    if watcher.climbs():
        look(is_ending=True)


def start(_framework: object) -> Iterator[None]:
    global _is_started
    yield
    if _is_started or not watcher.is_under_exec() or not watcher.reads_frames():
        return
    _is_started = True
    watcher.look_with(look)
    atexit.register(_look_at_exit)


def hide_from_compiler(eval_frame: Any) -> Iterator[None]:
    """A look may begin inside a compiled function, and must not be compiled itself."""
    yield
    for function in (look, _outside_pytorch):
        eval_frame.skip_code(function.__code__)
