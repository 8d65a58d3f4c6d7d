"""The functions that a program calls: steps, ranges, counts and assertions."""

from collections.abc import Iterator
from contextlib import contextmanager

import _vramledger_hooks as hooks

from ._check import Check
from ._native import encoded, library
from ._sizes import as_bytes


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


def no_leak(allowed: int | str = 0) -> Check:
    """Asserts that the block leaves no GPU memory but what libraries keep at their first use."""
    return Check(allowed_leak=as_bytes(allowed))


def peak_at_most(size: int | str) -> Check:
    """Asserts that the block holds at most this much new GPU memory at once."""
    return Check(limit=as_bytes(size))
