"""Finds the GPU blocks that Python objects hold."""

import gc
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any

# A data set in memory must not make each test slow. The nearest objects come first.
_MOST_OBJECTS = 500_000


def library_caches() -> list[object]:
    """What libraries fill from their pool at first use, and keep."""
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


def _parts_of(thing: Any) -> list[object]:
    kind = type(thing)
    # Everything can be reached through these, a global that leaks included.
    if issubclass(kind, (type, ModuleType, FrameType)):
        return []
    if str(kind.__module__).startswith(("_pytest", "pluggy")):
        return []
    if kind is FunctionType:
        return [thing.__closure__]
    gradient = [thing.grad] if _is_tensor(thing) and thing.is_leaf else []
    return gc.get_referents(thing) + gradient


def addresses_held_by(holders: list[object]) -> Iterator[int]:
    queue = list(holders)
    met = set(map(id, queue))
    for thing in queue:
        if address := _address_of(thing):
            yield address
        for part in _parts_of(thing) if len(queue) < _MOST_OBJECTS else ():
            if type(part) not in (str, bytes, int, float) and id(part) not in met:
                met.add(id(part))
                queue.append(part)
