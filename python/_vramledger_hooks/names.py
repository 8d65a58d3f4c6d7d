"""The names by which a program refers to its objects: the globals of modules, and the locals of
running functions."""

from __future__ import annotations

import ctypes
import functools
import itertools
import os
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from . import watcher

_IS_FUNCTION = 1  # among a code object's flags
_OWN_FOLDER = os.path.dirname(__file__)


class Scope(NamedTuple):
    place: str  # "train.py", or "main (train.py)"
    variables: dict[str, Any]


@functools.lru_cache(maxsize=None)  # noqa: UP033
def is_users_file(file: str) -> bool:
    return bool(watcher.is_users_file(os.fsencode(file)))


def globals_of(module: object) -> dict[str, Any]:
    """A lazy module would load itself if it were asked in the usual way."""
    is_module = issubclass(type(module), ModuleType)
    return vars(ModuleType)["__dict__"].__get__(module) or {} if is_module else {}


def is_users_module(variables: dict[str, Any]) -> bool:
    name, file = variables.get("__name__"), variables.get("__file__")
    is_main = type(name) is str and name in ("__main__", "__mp_main__")
    return is_main or (type(file) is str and is_users_file(file))


def place_of_module(variables: dict[str, Any]) -> str:
    name, file = variables.get("__name__"), variables.get("__file__")
    if file is None and is_users_module(variables) and sys.argv[0].endswith(".py"):
        file = sys.argv[0]  # a script loses its `__file__` when it ends
    if type(file) is str and is_users_module(variables):
        return os.path.basename(file)
    return name if type(name) is str else "a module"


def name_of_function(code: CodeType) -> str:
    return str(getattr(code, "co_qualname", code.co_name)).replace(".<locals>", "")


def locals_of(frame: FrameType) -> dict[str, Any]:
    """Before Python 3.13, `f_locals` leaves a copy in the frame, which keeps its objects alive
    after the function has dropped them. So there they are read from the frame's own memory."""
    code = frame.f_code
    if not code.co_flags & _IS_FUNCTION:
        return {}
    if sys.version_info >= (3, 13):
        return dict(frame.f_locals)
    # The offsets are those of harness/src/watch/sources/python/frame_layouts.hpp.
    if sys.version_info >= (3, 11):
        first = (ctypes.c_void_p.from_address(id(frame) + 24).value or 0) + 72
        cells = [name for name in code.co_cellvars if name not in code.co_varnames]
    else:
        first, cells = id(frame) + 352, list(code.co_cellvars)
    return {
        name: ctypes.py_object.from_address(first + 8 * index).value
        for index, name in enumerate([*code.co_varnames, *cells, *code.co_freevars])
        if ctypes.c_void_p.from_address(first + 8 * index).value
    }


def _callers_of(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        if not is_our_own(frame):
            yield frame
        frame = frame.f_back


def is_our_own(thing: object) -> bool:
    return type(thing) is FrameType and os.path.dirname(thing.f_code.co_filename) == _OWN_FOLDER


def is_users_frame(frame: FrameType) -> bool:
    return is_users_file(frame.f_code.co_filename) or is_users_module(frame.f_globals)


def running_frames() -> list[FrameType]:
    """Of all threads, outermost first. No local here may refer to this function's own frame: that
    cycle would keep all its callers' locals alive."""
    return list(itertools.chain.from_iterable(map(_callers_of, sys._current_frames().values())))[
        ::-1
    ]


def scopes_of_modules(frames: list[FrameType]) -> Iterator[Scope]:
    """The user's. A script that `runpy` runs is in no module's list, but its frames know it."""
    running = [frame.f_globals for frame in frames]
    loaded = map(globals_of, list(sys.modules.values()))
    for variables in {id(each): each for each in (*running, *loaded)}.values():
        if is_users_module(variables):
            yield Scope(place_of_module(variables), variables)


def scope_of_frame(frame: FrameType) -> Scope:
    file = os.path.basename(frame.f_code.co_filename)
    return Scope(f"{name_of_function(frame.f_code)} ({file})", locals_of(frame))
