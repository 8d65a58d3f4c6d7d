"""What a stretch of Python code allocates, on any thread and GPU."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import _vramledger_hooks as hooks

from ._holdings import holdings_of, library_caches
from ._native import WATCHER, Figures, Status, Terms, encoded, library

_INJECTION = "CUDA_INJECTION64_PATH"
_NOT_INITIALIZED = 3


class Answer(NamedTuple):
    status: Status
    message: str


def _is_under_exec() -> bool:
    return bool(os.environ.get("VRAMLEDGER_WATCH_FOLDER") and os.environ.get(_INJECTION))


def _has_driver_started() -> bool:
    try:
        driver = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return bool(driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) != _NOT_INITIALIZED)


def is_watching() -> bool:
    if not hooks.watcher_file:
        return False
    from _vramledger_hooks import watcher

    return bool(watcher.is_watching())


def install_hooks() -> None:
    if _is_under_exec():
        hooks.install(os.environ[_INJECTION])
    elif WATCHER.exists():  # a build without the CUDA toolkit has none
        hooks.install(str(WATCHER))


def await_driver() -> None:
    """Has the driver load the watcher when it starts. We must not start the driver ourselves,
    since a test that forks could then not use CUDA."""
    install_hooks()
    if hooks.watcher_file and not is_watching():
        os.environ.setdefault(_INJECTION, hooks.watcher_file)
    elif not _is_under_exec() and os.environ.get(_INJECTION) == hooks.watcher_file:
        del os.environ[_INJECTION]  # children have no use for it


class Scope:
    def __init__(self, *, skips_first_uses: bool, starts_driver: bool) -> None:
        install_hooks()
        self._native = library()
        starts_driver = starts_driver or _has_driver_started()
        self._handle = self._native.vramledger_scope_open_(skips_first_uses, starts_driver)
        self._given_away = 0
        # Start paused: resume() samples the pools, whose earlier blocks are not this scope's.
        self._pauses = 1
        self._native.vramledger_scope_pause_(self._handle, True)
        self.resume()

    def __enter__(self) -> "Scope":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._native.vramledger_scope_close(self._handle)

    @property
    def message(self) -> str:
        return os.fsdecode(self._native.vramledger_scope_message(self._handle))

    @property
    def summary(self) -> str:
        """Of the latest verdict, as JSON. Empty if there is none."""
        return os.fsdecode(self._native.vramledger_scope_summary_(self._handle))

    def pause(self) -> None:
        """Until `resume`, new blocks do not count in this scope."""
        hooks.sample()
        self._pauses += 1
        self._native.vramledger_scope_pause_(self._handle, True)

    def resume(self) -> None:
        hooks.sample()
        self._pauses -= 1
        self._native.vramledger_scope_pause_(self._handle, self._pauses > 0)

    def _live_without(self, addresses: Iterable[int]) -> int:
        """Drops these blocks from the scope, and returns the bytes that are still live in it."""
        listed = list(addresses)
        array = (ctypes.c_uint64 * len(listed))(*listed)
        return int(self._native.vramledger_scope_forget_(self._handle, array, len(listed)))

    def live_bytes(self) -> int:
        hooks.sample()
        return self._live_without([])

    def size_of(self, address: int) -> int:
        """0 if that block is not in the scope."""
        return int(self._native.vramledger_scope_size_of_(self._handle, address))

    def forget(self, addresses: Iterable[int]) -> int:
        """Drops these blocks from the scope, and returns their bytes."""
        return self._live_without([]) - self._live_without(addresses)

    def excuse(self, holders: list[object]) -> int:
        """Drops the blocks that these objects hold, so they are no leak. Returns their bytes."""
        if not self.live_bytes():
            return 0
        return self.forget(each.address for each in holdings_of(holders))

    def excuse_first_use(self, holders: list[object]) -> None:
        """Also leaves their blocks out of the peak, since only the first test makes them."""
        self._given_away += self.excuse(holders)

    def drop_caches_and_garbage(self) -> None:
        self.excuse_first_use(library_caches())
        # A whole collection takes longer than most tests, so the young objects are tried first.
        for generation in (1, 2):
            if self.live_bytes():
                gc.collect(generation)
        if self.live_bytes() and "jax" in sys.modules:
            sys.modules["jax"].clear_caches()
            gc.collect()
        hooks.sample()

    def has_allocated(self) -> bool:
        """This ends the measuring."""
        figures = Figures()
        self._native.vramledger_scope_figures(self._handle, figures)
        return bool(figures.allocations)

    def kept_in_baseline(self, name: str, baselines: Path) -> str:
        """`Terms.in_fixtures` as it was stored. If the file is damaged, `judge` will say so."""
        ask = self._native.vramledger_scope_kept_
        is_read = ask(self._handle, encoded(name), os.fsencode(baselines)) == Status.OK
        return self.message if is_read else "null"

    def judge(self, terms: Terms) -> Answer:
        hooks.sample()
        terms.given_away += self._given_away
        terms.has_pytorch = "torch" in sys.modules
        answer = Answer(
            Status(self._native.vramledger_scope_judge_(self._handle, terms)), self.message
        )
        if answer.status != Status.OK:
            return answer
        if hooks.lost_pools:
            pool = min(hooks.lost_pools)
            return Answer(Status.UNAVAILABLE, f"the blocks of {pool}'s pool cannot be seen")
        if not is_watching() and _has_driver_started():
            return Answer(Status.UNAVAILABLE, f"CUDA started without the watcher in {_INJECTION}")
        return answer
