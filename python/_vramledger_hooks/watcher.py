"""The watcher's entry points, which the headers in harness/src/watch/sources/python/ list."""

from __future__ import annotations

import array
import ctypes
import itertools
import os
import sys
from collections.abc import Callable, Iterable
from ctypes import c_char_p, c_int, c_int64, c_uint32, c_uint64, c_void_p, py_object
from typing import Any, NamedTuple

import _vramledger_hooks


def _load() -> ctypes.PyDLL | None:
    try:
        # The calls are brief, and to give up the interpreter's lock for each would switch threads.
        return ctypes.PyDLL(_vramledger_hooks.watcher_file)
    except OSError as error:
        print(
            f"vramledger cannot load its watcher ({error}), so install its release "
            "or build it on this machine.",
            file=sys.stderr,
        )
        return None


_library = _load()


def _bind(name: str, *arguments: type, result: type | None = None) -> Callable[..., Any]:
    if _library is None:
        return lambda *_: 0  # the program runs on, unwatched
    function = _library[f"vramledger_python_{name}"]
    function.argtypes = arguments
    function.restype = result
    return function


alloc = _bind("alloc", c_char_p, c_int, c_uint64, c_int64, c_char_p)
spike = _bind("spike", c_char_p, c_int, c_int64, c_int, c_char_p)
free = _bind("free", c_char_p, c_uint64)
grow = _bind("grow", c_char_p)
retire = _bind("retire", c_char_p, c_uint64)
refusal = _bind("refusal", c_int, c_int64, c_char_p)
padding = _bind("padding", c_char_p, c_int64, c_int)
step = _bind("step")
is_watching = _bind("is_watching", result=c_int)
profiler_started = _bind("profiler_started")
sample_xla_with = _bind("sample_xla_with", py_object)
is_sampling_xla = _bind("is_sampling_xla", result=c_int)
follows_cupy = _bind("follows_cupy")
reads_frames = _bind("reads_frames", result=c_int)
is_tuning_code = _bind("is_tuning_code", c_char_p, c_char_p, result=c_int)
swap_frame = _bind("swap_frame", c_void_p, result=c_void_p)
is_under_exec = _bind("is_under_exec", result=c_int)
look_with = _bind("look_with", py_object)
modules_run_in = _bind("modules_run_in", py_object)
is_users_file = _bind("is_users_file", c_char_p, result=c_int)
climbs = _bind("climbs", result=c_uint64)
wants_new_models = _bind("wants_new_models", result=c_int)
module_name = _bind("module_name", c_uint64, c_char_p)
keeper = _bind("keeper", c_uint32, c_char_p, c_int, c_int64, c_int64, c_int64)
_tensors = _bind("tensors", c_void_p, c_int64)
_take_piles = _bind("take_piles", c_int, c_void_p, result=c_int64)
_lose = _bind("lose", c_char_p)

_bind("hooks_are_loaded")()


def lose(pool: bytes) -> None:
    _vramledger_hooks.lost_pools.add(pool.decode())
    _lose(pool)


class PiledBlock(NamedTuple):
    pile: int
    is_old: int
    address: int
    size: int


def take_piles(is_ending: bool) -> list[PiledBlock]:
    """The blocks of each pile come oldest first."""
    start = c_void_p()
    width = len(PiledBlock._fields)
    count = _take_piles(is_ending, ctypes.byref(start))
    words = array.array("Q", ctypes.string_at(start, 8 * width * count) if count else b"")
    return [PiledBlock(*words[first : first + width]) for first in range(0, len(words), width)]


def tensors(rows: Iterable[tuple[int, int, int]]) -> None:
    """Each row is an address, a role and a module."""
    words = array.array("Q", itertools.chain.from_iterable(rows))
    _tensors(words.buffer_info()[0], len(words) // 3)


def frames_as_text(frames: Iterable[tuple[str, str, int]]) -> bytes:
    """Each frame is a function, a file and a line number. The innermost comes first."""
    parts = (str(part).replace("\n", " ") for frame in frames for part in frame)
    return os.fsencode("\n".join(parts))
