"""The watcher's entry points, which harness/src/watch/sources/python/python_source.hpp lists."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Iterable
from ctypes import c_char_p, c_int, c_int64, c_uint64, c_void_p, py_object
from typing import Any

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
_lose = _bind("lose", c_char_p)

_bind("hooks_are_loaded")()


def lose(pool: bytes) -> None:
    _vramledger_hooks.lost_pools.add(pool.decode())
    _lose(pool)


def frames_as_text(frames: Iterable[tuple[str, str, int]]) -> bytes:
    """Each frame is a function, a file and a line number. The innermost comes first."""
    parts = (str(part).replace("\n", " ") for frame in frames for part in frame)
    return os.fsencode("\n".join(parts))
