"""libvramledger, as it came with this package."""

import ctypes
import enum
import functools
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

PREFIX = Path(__file__).parent / "_prefix"
WATCHER = PREFIX / "lib" / "libvramledger_watch.so"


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
    """`python_request` of harness/src/common/contract/assertion_api.hpp."""

    _fields_ = [
        ("name", c_char_p),
        ("baselines", c_char_p),
        ("in_fixtures", c_char_p),
        ("allowed_leak", c_int64),
        ("limit", c_int64),
        ("given_away", c_int64),
        ("update", c_int),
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
    "scope_figures": (c_int, [c_void_p, POINTER(Figures)]),
    "scope_judge_": (c_int, [c_void_p, POINTER(Terms)]),
    "scope_kept_": (c_int, [c_void_p, c_char_p, c_char_p]),
    "scope_message": (c_char_p, [c_void_p]),
    "scope_close": (None, [c_void_p]),
}


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(PREFIX / "lib" / "libvramledger.so.1"))
    for name, (result, parameters) in _SIGNATURES.items():
        function = getattr(loaded, f"vramledger_{name}")
        function.restype = result
        function.argtypes = parameters
    return loaded


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
