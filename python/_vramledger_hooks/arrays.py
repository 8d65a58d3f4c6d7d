"""Which blocks of GPU memory an array refers to. No array's contents are read."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

# What a framework raises for an array with no memory of its own, such as a sparse or deleted one.
_NO_MEMORY = (RuntimeError, AttributeError, TypeError, ValueError)
_saved_names_by_kind: dict[str, list[str]] = {}


class Use(NamedTuple):
    address: int  # of the block's start
    size: int = 0  # of the part that the array shows; 0 if it is not known
    through: str = ""  # if the array does not show the block itself


if TYPE_CHECKING:
    _Reader = Callable[[Any, dict[int, object]], Iterable[Use]]


def is_tensor(thing: object) -> bool:
    return issubclass(type(thing), sys.modules["torch"].Tensor)


def address_of_tensor(tensor: Any) -> int:
    """Of its block's start. 0 if it is no tensor, or has no memory."""
    try:
        if not is_tensor(tensor) or not _has_own_memory(type(tensor)):
            return 0
        return int(tensor.data_ptr() - tensor.storage_offset() * tensor.element_size())
    except _NO_MEMORY:
        return 0


def _has_own_memory(kind: Any) -> bool:
    """A fake tensor would warn if it were asked for its address."""
    plain = sys.modules["torch"].Tensor
    return kind is plain or kind.__torch_dispatch__ is plain.__torch_dispatch__


def local_part_of(tensor: Any) -> Any:
    """A distributed tensor keeps this rank's part in an ordinary one."""
    return tensor if _has_own_memory(type(tensor)) else getattr(tensor, "_local_tensor", tensor)


def _saved_names(node: object) -> list[str]:
    kind = type(node).__name__
    if kind not in _saved_names_by_kind:
        _saved_names_by_kind[kind] = [name for name in dir(node) if name.startswith("_raw_saved_")]
    return _saved_names_by_kind[kind]


def _saved_by(node: Any) -> Iterator[Any]:
    """The ordinary attributes would run the program's hooks, which may compute a tensor anew."""
    for name in _saved_names(node):
        try:
            saved = getattr(node, name)
            for each in saved if isinstance(saved, tuple) else (saved,):
                yield each.data
        except _NO_MEMORY:
            continue
    if type(node).__name__ == "AccumulateGrad":
        yield node.variable


def _read_tensor(tensor: Any, seen_nodes: dict[int, object]) -> Iterator[Use]:
    if address := address_of_tensor(tensor):
        yield Use(address, tensor.numel() * tensor.element_size())
    if tensor.is_leaf:
        yield Use(address_of_tensor(tensor.grad), through="its gradient")
        return
    waiting = [tensor.grad_fn]
    for node in waiting:
        if node is None or id(node) in seen_nodes:
            continue
        seen_nodes[id(node)] = node
        waiting += [following for following, _ in node.next_functions]
        for saved in _saved_by(node):
            yield Use(address_of_tensor(saved), through="its autograd graph")
        yield Use(0)  # so that a long graph can be left at the deadline


# By the package and the name of a class.
_READERS: dict[tuple[str, str], _Reader] = {
    ("torch", "Tensor"): _read_tensor,
    ("torch", "UntypedStorage"): lambda storage, _: [Use(storage.data_ptr())],
    ("cupy", "ndarray"): lambda array, _: [Use(array.data.mem.ptr, array.nbytes)],
    ("jaxlib", "ArrayImpl"): lambda array, _: [Use(array.unsafe_buffer_pointer())],
    ("numba", "DeviceNDArrayBase"): lambda array, _: [
        Use(array.__cuda_array_interface__["data"][0])
    ],
}


def _reader_for(kind: type) -> _Reader | None:
    """A class's own class may have code for the usual ways to ask."""
    for base in type.__dict__["__mro__"].__get__(kind):
        with suppress(AttributeError):
            module, name = (
                type.__dict__[each].__get__(base) for each in ("__module__", "__name__")
            )
            if type(module) is str and (reader := _READERS.get((module.partition(".")[0], name))):
                return reader
    return None


class ArrayReader:
    """It goes through each part of an autograd graph only once."""

    def __init__(self) -> None:
        self._readers: dict[int, _Reader | None] = {}  # by a class's id
        self._nodes: dict[int, object] = {}  # they are kept, so that their ids stay their own

    def is_array(self, kind: type) -> bool:
        if id(kind) not in self._readers:
            self._readers[id(kind)] = _reader_for(kind)
        return self._readers[id(kind)] is not None

    def uses_of(self, array: Any) -> Iterator[Use]:
        read = self._readers[id(type(array))]
        with suppress(*_NO_MEMORY):
            yield from read(array, self._nodes) if read else ()
