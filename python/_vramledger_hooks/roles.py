"""Tells the watcher which blocks are the parameters, buffers, gradients and optimizer state of a
PyTorch program, and the names of its modules. Between two looks it keeps nothing alive."""

from __future__ import annotations

import gc
import itertools
import sys
import weakref
from collections.abc import Iterator
from typing import Any

from . import watcher
from .arrays import address_of_tensor, is_tensor, local_part_of

# As `tensor_role`, in harness/src/common/base/tensor_role.hpp.
_PARAMETERS, _BUFFERS, _GRADIENTS, _OPTIMIZER = 1, 2, 3, 4
# The attributes under which torch.compile, FSDP and checkpointing keep the module that they wrap.
_WRAPPED = ("_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module")

_modules: list[weakref.ref[Any]] = []
_optimizers: dict[int, weakref.ref[Any]] = {}
_names: dict[int, str] = {}  # by a module's id
_owners: dict[int, int] = {}  # by a parameter's id: its module's
_kept_for_ever: list[object] = []


def _subclasses_of(base: type) -> set[int]:
    kinds = [base]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    return set(map(id, kinds))


def find_models() -> None:
    torch = sys.modules["torch"]
    modules = _subclasses_of(torch.nn.Module)
    kinds = modules | _subclasses_of(torch.optim.Optimizer)
    heap = gc.get_objects()
    found = list(itertools.compress(heap, map(kinds.__contains__, map(id, map(type, heap)))))
    del heap
    _modules[:] = [weakref.ref(each) for each in found if id(type(each)) in modules]
    _optimizers.update(
        (id(each), weakref.ref(each)) for each in found if id(type(each)) not in modules
    )


def _part(thing: object, name: str) -> Any:
    """An object that is still being made may lack it. Its own `__getattr__` must not run."""
    return object.__getattribute__(thing, "__dict__").get(name) or {}


def _named_below(module: object, name: str, seen: set[int]) -> Iterator[tuple[str, object]]:
    seen.add(id(module))
    yield name, module
    for key, child in list(_part(module, "_modules").items()):
        if child is not None and id(child) not in seen:
            yield from _named_below(child, name if key in _WRAPPED else f"{name}.{key}", seen)


def _class_of_model(model: object) -> str:
    inner = [child for key, child in _part(model, "_modules").items() if key in _WRAPPED]
    return _class_of_model(inner[0]) if inner else type(model).__name__


def _named_modules() -> list[tuple[str, object]]:
    """As `named_modules` has them. With several models, each name begins with its model's class."""
    alive = [module for reference in _modules if (module := reference()) is not None]
    children = {id(child) for each in alive for child in _part(each, "_modules").values()}
    models = [each for each in alive if id(each) not in children]
    seen: set[int] = set()
    named = [list(_named_below(model, _class_of_model(model), seen)) for model in models]
    is_alone = sum(any(map(_has_weights_on_gpu, each)) for each in named) <= 1
    return [
        (name.partition(".")[2] or name if is_alone else name, module)
        for name, module in itertools.chain.from_iterable(named)
    ]


def _has_weights_on_gpu(named: tuple[str, object]) -> bool:
    return any(is_tensor(each) and each.is_cuda for each in _part(named[1], "_parameters").values())


class _Blocks:
    def __init__(self) -> None:
        self.by_address: dict[int, tuple[int, int]] = {}  # a role, and a module's id
        self.by_name: dict[str, int] = {}
        self._seen: set[int] = set()

    def add(self, tensor: Any, role: int, module: int) -> None:
        """A weight that is tied stays with its first module."""
        if not is_tensor(tensor) or id(tensor) in self._seen:
            return
        self._seen.add(id(tensor))
        address = address_of_tensor(local_part_of(tensor))
        first_role, first_module = self.by_address.setdefault(address, (role, module))
        # FSDP and DDP keep the tensors of several modules in one block.
        if first_role == role and first_module != module:
            self.by_address[address] = (role, self._around(first_module, module))
        if role == _PARAMETERS:
            self.add_gradient(tensor, module)

    def add_gradient(self, parameter: Any, module: int) -> None:
        if parameter.is_leaf:
            self.add(parameter.grad, _GRADIENTS, module)

    def add_state(self, state: Any, module: int) -> None:
        """L-BFGS and Shampoo keep lists and dictionaries of tensors."""
        if isinstance(state, (dict, list, tuple)):  # noqa: UP038
            for part in list(state.values() if isinstance(state, dict) else state):
                self.add_state(part, module)
        else:
            self.add(state, _OPTIMIZER, module)

    def _around(self, some: int, other: int) -> int:
        parts = zip(_names.get(some, "").split("."), _names.get(other, "").split("."))  # noqa: B905
        common = [part for part, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], parts)]
        return self.by_name.get(".".join(common), 0)


def _add_modules(blocks: _Blocks) -> None:
    _owners.clear()
    for name, module in _named_modules():
        if _names.get(id(module)) != name:
            _names[id(module)] = name
            watcher.module_name(id(module), name.encode(errors="replace"))
        blocks.by_name.setdefault(name, id(module))
        for parameter in list(_part(module, "_parameters").values()):
            _owners.setdefault(id(parameter), id(module))
            blocks.add(parameter, _PARAMETERS, id(module))
        for buffer in list(_part(module, "_buffers").values()):
            blocks.add(buffer, _BUFFERS, id(module))


def report(stepped: Any, is_thorough: bool) -> None:
    """Only gradients are new in each step, so a look that is short of time finds just those."""
    if stepped is not None:
        _optimizers[id(stepped)] = weakref.ref(stepped)
    blocks = _Blocks()
    if is_thorough:
        _add_modules(blocks)
    for key, reference in list(_optimizers.items()):
        if (optimizer := reference()) is None:
            del _optimizers[key]
            continue
        for group in _part(optimizer, "param_groups"):
            for parameter in group["params"]:
                if is_thorough:
                    blocks.add(parameter, _PARAMETERS, _owners.get(id(parameter), 0))
                else:
                    blocks.add_gradient(parameter, _owners.get(id(parameter), 0))
        for parameter, state in list(_part(optimizer, "state").items()) if is_thorough else ():
            blocks.add_state(state, _owners.get(id(parameter), 0))
    blocks.by_address.pop(0, None)
    watcher.tensors([(address, *found) for address, found in blocks.by_address.items()])


def follow_modules(module: Any) -> Iterator[None]:
    """The watcher reads the module that is running from this function's `self`."""
    yield
    code = module.Module.__call__.__code__
    if code.co_varnames[0] == "self" and "self" not in code.co_cellvars:
        watcher.modules_run_in(code)
        _kept_for_ever.append(code)
