"""PyTorch's steps and its profiler. The watcher sees its blocks by itself."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from . import looks, watcher


class _Round:
    """Several optimizers, or one for each parameter, take their turns in one step."""

    def __init__(self) -> None:
        self._stepped: set[int] = set()

    def is_begun_by(self, optimizer: object) -> bool:
        begins = not self._stepped or id(optimizer) in self._stepped
        if begins:
            self._stepped.clear()
        self._stepped.add(id(optimizer))
        return begins


def count_steps(optimizers: Any) -> Iterator[None]:
    yield
    torch = sys.modules["torch"]
    current = _Round()
    # PyTorch 2.0 to 2.2 have only this. Later ones warn if it is called.
    older_question = getattr(sys.modules.get("torch._utils"), "is_compiling", None)

    def after_step(optimizer: object, *_: object) -> None:
        # To trace the call would break a compiled optimizer's graph. Its kernels show its steps.
        is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", older_question)
        if is_compiling is None or is_compiling():
            return
        if current.is_begun_by(optimizer):
            watcher.step()
        looks.after_step(optimizer)

    optimizers.register_optimizer_step_post_hook(after_step)


def notice_profiler(profiler: Any) -> Iterator[None]:
    yield
    prepare = profiler._prepare_profiler
    cuda = profiler.ProfilerActivity.CUDA

    def notice_and_prepare(*arguments: object, **options: object) -> object:
        if any(isinstance(each, set) and cuda in each for each in arguments):
            watcher.profiler_started()
        return prepare(*arguments, **options)

    profiler._prepare_profiler = notice_and_prepare
