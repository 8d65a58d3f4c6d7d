"""PyTorch's steps and its profiler. The watcher sees its blocks by itself."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from . import watcher


def count_steps(optimizers: Any) -> Iterator[None]:
    yield
    torch = sys.modules["torch"]

    def after_step(*_: object) -> None:
        # To trace the call would break a compiled optimizer's graph. Its kernels show its steps.
        is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", None)
        if is_compiling is not None and not is_compiling():
            watcher.step()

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
