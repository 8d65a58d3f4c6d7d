import unittest
from collections.abc import Iterator
from contextlib import contextmanager

import _vramledger_hooks as hooks

from ._native import Status, Terms, encoded, library
from ._scope import Scope
from ._sizes import as_bytes


class MemoryCheckFailed(AssertionError):
    """Its message names the lines at fault."""


class NotMeasured(unittest.SkipTest):
    """A check could not be made, as with no GPU. pytest and unittest skip the test."""


@contextmanager
def step() -> Iterator[None]:
    """Marks one step for `vramledger exec`, which then looks for no other."""
    library().vramledger_step_begin()
    try:
        yield
    finally:
        hooks.sample()
        library().vramledger_step_end()


@contextmanager
def range(name: str) -> Iterator[None]:
    """An NVTX range. Its blocks are listed under its name, and its peak is gated."""
    hooks.sample()
    library().vramledger_range_begin(encoded(name))
    try:
        yield
    finally:
        hooks.sample()
        library().vramledger_range_end()


def count(term: str, size: int | str) -> None:
    """Declares one term of the program's own estimate, in place of an earlier one of that name."""
    library().vramledger_count(encoded(term), as_bytes(size))


def _require(scope: Scope, terms: Terms) -> None:
    status, message = scope.judge(terms)
    if status == Status.UNAVAILABLE:
        raise NotMeasured(message)
    if status != Status.OK:
        raise MemoryCheckFailed(message)


@contextmanager
def _open_scope(*, skips_first_uses: bool) -> Iterator[Scope]:
    with Scope(skips_first_uses=skips_first_uses, starts_driver=True) as scope:
        if scope.message:
            raise NotMeasured(scope.message)
        yield scope


@contextmanager
def no_leak(allowed: int | str = 0) -> Iterator[None]:
    """Asserts that the block leaves no GPU memory but what libraries keep at their first use."""
    terms = Terms(allowed_leak=as_bytes(allowed), limit=-1)
    with _open_scope(skips_first_uses=True) as scope:
        yield
        scope.drop_what_only_waits()
        _require(scope, terms)


@contextmanager
def peak_at_most(size: int | str) -> Iterator[None]:
    """Asserts that the block holds at most this much new GPU memory at once."""
    terms = Terms(allowed_leak=-1, limit=as_bytes(size))
    with _open_scope(skips_first_uses=False) as scope:
        yield
        _require(scope, terms)
