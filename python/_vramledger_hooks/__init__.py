"""What runs inside a watched Python process, to tell the watcher what it cannot see from below.

Nothing here may change what the program does. It loads no more until a framework is imported.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# The modules of `tuning_code`, in harness/src/common/known/python.hpp, get this one.
_TUNING = ("tuning", "announce")
_LOOKS = ("looks", "start")
# For a framework's module, the files and functions of ours that hook into it.
_HOOKS = {
    "torch.optim.optimizer": [("pytorch", "count_steps"), _LOOKS],
    "torch.nn.modules.module": [("roles", "follow_modules")],
    "torch._dynamo.eval_frame": [("looks", "hide_from_compiler")],
    "torch.autograd.profiler": [("pytorch", "notice_profiler")],
    "torch._inductor.compile_fx": [("inductor_padding", "follow"), _TUNING],
    "torch._inductor.runtime.triton_heuristics": [_TUNING],
    "torch._dynamo.convert_frame": [_TUNING],
    "torch.nn.parallel.distributed": [_TUNING],
    "triton.runtime.autotuner": [_TUNING],
    "multiprocessing.popen_fork": [("workers", "note_dismissals")],
    "cupy.cuda.memory_hook": [("cupy_pool", "follow"), _LOOKS],
    "jax.numpy": [("xla_pool", "follow"), _LOOKS],
    "numba.cuda.cudadrv.driver": [("numba_frees", "follow"), _LOOKS],
}
_POOLS = {"cupy_pool": "CuPy", "xla_pool": "XLA"}

watcher_file = ""
_follows_pools = True
# Each brings a pool that has no callbacks up to date.
samplers: list[Callable[[], None]] = []
# The pools that could not be followed.
lost_pools: set[str] = set()


def install(watcher: str, *, follows_pools: bool = True) -> None:
    """Hooks into the frameworks that are loaded, and into the others when they are."""
    global watcher_file, _follows_pools
    if watcher_file:
        return
    watcher_file, _follows_pools = watcher, follows_pools
    sys.meta_path.insert(0, _Finder())
    for name in _HOOKS.keys() & sys.modules.keys():
        _hook_into(name, sys.modules[name], lambda: None)


def sample() -> None:
    for sampler in samplers:
        sampler()


def _hook_into(name: str, module: ModuleType, run_module: Callable[[], None]) -> None:
    """A hook is a generator: it yields once, for the module to run. Its failures stay its own."""
    begun = {}
    for file, function in _HOOKS[name]:
        if file in _POOLS and not _follows_pools:
            _give_up(file)
            continue
        try:
            hook = getattr(__import__(f"{__name__}.{file}", fromlist=[function]), function)(module)
            next(hook)
            begun[file] = hook
        except Exception:
            _give_up(file)
    try:
        run_module()
    except BaseException:
        for hook in begun.values():
            hook.close()
        raise
    for file, hook in begun.items():
        try:
            next(hook, None)
        except Exception:
            _give_up(file)


def _give_up(file: str) -> None:
    """The pool stays blind, or the step is found among the launches."""
    if file in _POOLS:
        lost_pools.add(_POOLS[file])


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _HOOKS or name in sys.modules:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if hasattr(spec.loader, "exec_module"):
                spec.loader = _Loader(name, spec.loader)  # type: ignore[assignment]
            return spec
        return None


class _Loader:
    def __init__(self, name: str, real: object) -> None:
        self._name = name
        self._real: Any = real

    def __getattr__(self, name: str) -> object:
        return getattr(self._real, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._real
        if module.__spec__ is not None:
            module.__spec__.loader = self._real
        _hook_into(self._name, module, lambda: self._real.exec_module(module))
