"""libvramledger, as it came with this package."""

import ctypes
import enum
import functools
import sys
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NoReturn

import _vramledger_hooks as hooks

PREFIX = Path(__file__).parent / "_prefix"
WATCHER = PREFIX / "lib" / "libvramledger_watch.so"
_LIBRARY = PREFIX / "lib" / "libvramledger.so.1"
_ASSERTIONS = PREFIX / "lib" / "libvramledger_assert.so"


class Status(enum.IntEnum):
    OK = 0
    UNAVAILABLE = 1
    MISUSE = 2
    EXCEEDED = 3


class Figures(ctypes.Structure):
    _fields_ = [
        ("peak", c_int64),
        ("left", c_int64),
        ("allocations", c_int64),
        ("growth", c_double),
    ]


class Terms(ctypes.Structure):
    """`test_request` of harness/src/common/contract/assertion_api.hpp."""

    _fields_ = [
        ("name", c_char_p),
        ("baselines", c_char_p),
        ("in_fixtures", c_char_p),
        ("allowed_leak", c_int64),
        ("limit", c_int64),
        ("given_away", c_int64),
        ("update", c_int),
        ("accepts_debt", c_int),
        ("has_pytorch", c_int),
    ]


# The result, and then the parameters.
_SIGNATURES: dict[str, tuple[type | None, list[type]]] = {
    "range_begin": (None, [c_char_p]),
    "step_begin": (None, []),
    "count": (c_int, [c_char_p, c_int64]),
    "device_count": (c_int, [POINTER(c_int)]),
    "scope_open_": (c_void_p, [c_int, c_int]),
    "scope_pause_": (None, [c_void_p, c_int]),
    "scope_forget_": (c_int64, [c_void_p, POINTER(c_uint64), c_size_t]),
    "scope_size_of_": (c_int64, [c_void_p, c_uint64]),
    "scope_figures": (c_int, [c_void_p, POINTER(Figures)]),
    "scope_judge_": (c_int, [c_void_p, POINTER(Terms)]),
    "scope_kept_": (c_int, [c_void_p, c_char_p, c_char_p]),
    "scope_message": (c_char_p, [c_void_p]),
    "scope_summary_": (c_char_p, [c_void_p]),
    "table_of_tests_": (c_char_p, [c_char_p]),
    "scope_close": (None, [c_void_p]),
}


def say_cannot_load(reason: object) -> str:
    """`reason` is the loader's, which names the file."""
    return (
        f"vramledger cannot load ({reason}), so install its release wheel "
        "or build it on this machine."
    )


def _why_not_loading(*files: Path) -> str:
    try:
        for file in files:
            ctypes.CDLL(str(file))
    except OSError as error:
        return say_cannot_load(error)
    return ""


@functools.cache
def why_cannot_measure() -> str:
    """Empty if all that a scope needs loads. A build without the CUDA toolkit has no watcher."""
    if not WATCHER.exists():
        return _why_not_loading(_LIBRARY)
    return _why_not_loading(_LIBRARY, Path(hooks.watcher_file or WATCHER), _ASSERTIONS)


def exit_with(sentence: str) -> NoReturn:
    print(sentence, file=sys.stderr)
    sys.exit(2)


# How an assertion ends if we cannot load. A skip would let a broken install pass. The pytest plugin
# has it fail the test.
give_up: Callable[[str], object] = exit_with


@functools.cache
def _warn_once(sentence: str) -> None:
    print(sentence, file=sys.stderr)


class _Unloaded:
    """Takes the library's place, so that a program which only marks its steps still runs."""

    def __init__(self, why: str) -> None:
        self._why = why

    def __getattr__(self, name: str) -> Callable[..., Any]:
        respond = give_up if name.startswith("vramledger_scope_") else _warn_once
        return lambda *_: respond(self._why)


def _require_modules(scope: Any, *_: object) -> Any:
    if why := why_cannot_measure():
        library().vramledger_scope_close(scope)
        give_up(why)
    return scope


@functools.cache
def library() -> ctypes.CDLL | _Unloaded:
    try:
        loaded = ctypes.CDLL(str(_LIBRARY))
    except OSError as error:
        return _Unloaded(say_cannot_load(error))
    for name, (result, parameters) in _SIGNATURES.items():
        function = getattr(loaded, f"vramledger_{name}")
        function.restype = result
        function.argtypes = parameters
    loaded.vramledger_scope_open_.errcheck = _require_modules
    return loaded


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
