"""Finds the GPU blocks that Python objects hold."""

import gc
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

# The search is breadth-first and stops here, so that a large data set in memory does not make each
# test slow.
_MOST_OBJECTS = 500_000
_PLAIN = (str, bytes, int, float)


def library_caches() -> list[object]:
    """The objects in which libraries keep blocks from their first use."""
    if "cupy" not in sys.modules:
        return []
    cupy = sys.modules["cupy"]
    caches: list[object] = []
    with suppress(AttributeError):
        caches.append(cupy.random._generator._random_states)
    with suppress(AttributeError, RuntimeError):
        caches.append(sys.modules.get("cupy.cuda.cufft") and cupy.fft.config.get_plan_cache())
    return caches


def _is_tensor(thing: object) -> bool:
    return issubclass(type(thing), getattr(sys.modules.get("torch"), "Tensor", ()))


def _address_of(thing: Any) -> int | None:
    kind = type(thing)
    with suppress(Exception):  # a sparse tensor, or an array on the host
        if _is_tensor(thing):
            return int(thing.untyped_storage().data_ptr())
        if kind.__module__ == "cupy.cuda.memory":
            return int(thing.ptr)
        if hasattr(kind, "__cuda_array_interface__"):
            return int(thing.__cuda_array_interface__["data"][0])
    return None


def _size_of(thing: Any) -> int | None:
    with suppress(Exception):
        return int(thing.untyped_storage().nbytes()) if _is_tensor(thing) else None
    return None


def _parts_of(thing: Any, attribute: str) -> list[tuple[object, str]]:
    """The objects that `thing` refers to, each with its attribute or key, or else `attribute`."""
    kind = type(thing)
    # Do not follow these: they lead to every object, and so would excuse a global that leaks.
    if issubclass(kind, (type, ModuleType, FrameType)):
        return []
    if str(kind.__module__).startswith(("_pytest", "pluggy")):
        return []
    if kind is FunctionType:
        return [(thing.__closure__, attribute)]
    named = list(dict.items(thing)) if issubclass(kind, dict) else []
    if kind.__dictoffset__:
        with suppress(Exception):
            named += object.__getattribute__(thing, "__dict__").items()
    if _is_tensor(thing) and thing.is_leaf:
        named.append(("grad", thing.grad))
    parts = [
        (part, name)
        for name, part in named
        if type(part) not in _PLAIN and type(name) is str and name.isidentifier()
    ]
    return parts + [
        (each, attribute) for each in gc.get_referents(thing) if type(each) not in _PLAIN
    ]


class Holding(NamedTuple):
    address: int
    attribute: str  # the nearest attribute or key on the way to it
    size: int | None  # before any rounding, if the array says
    array: object


def holdings_of(holders: list[object], attribute: str = "") -> Iterator[Holding]:
    queue = [(holder, attribute) for holder in holders]
    visited = set(map(id, holders))
    for thing, name in queue:
        if address := _address_of(thing):
            yield Holding(address, name, _size_of(thing), thing)
        for entry in _parts_of(thing, name) if len(queue) < _MOST_OBJECTS else ():
            if id(entry[0]) not in visited:
                visited.add(id(entry[0]))
                queue.append(entry)
