"""Which matrix products torch.compile pads. It decides by timing, and padded copies take memory.

A warm run times nothing, so the choices are read from the compiler's own cache.
"""

from __future__ import annotations

import contextlib
import functools
import math
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from . import watcher

# A key begins with the shape, strides and type of each operand. A dynamic shape does not match.
_OPERAND = r"\(torch\.Size\(\[([\d, ]+)\]\), \([^)]*\), torch\.(\w+)\)"
_PRODUCT = re.compile(rf"\({_OPERAND}, {_OPERAND}")
# Each side of a matrix is padded to a multiple of this many bytes.
_ALIGNMENT = 16


def follow(compiler: Any) -> Iterator[None]:
    yield
    compile_graph = compiler.compile_fx

    @functools.wraps(compile_graph)
    def compile_and_report(*arguments: Any, **options: object) -> object:
        compiled = compile_graph(*arguments, **options)
        with contextlib.suppress(Exception):
            _report_choices(inputs=arguments[1])
        return compiled

    compiler.compile_fx = compile_and_report


def _report_choices(inputs: Sequence[object]) -> None:
    torch = sys.modules["torch"]
    # The cache is named after the GPU, so to open it would start CUDA.
    if not torch.cuda.is_initialized():
        return
    shapes = (getattr(each, "shape", ()) for each in inputs)
    own_sizes = {size for shape in shapes for size in shape if isinstance(size, int)}
    cache = sys.modules["torch._inductor.codecache"].LocalCache().get_local_cache()
    for key, is_padded in cache.items():
        product = _PRODUCT.match(key)
        if product is None or not isinstance(is_padded, bool):
            continue
        left, right = ([int(size) for size in product[group].split(",")] for group in (1, 3))
        # Other programs share the cache. Of our own products, one side may be a flattened batch.
        if sum(size in own_sizes for size in (*left[-2:], right[-1])) < 2:
            continue
        copies = _bytes_of_copies(left, right, getattr(torch, product[2]).itemsize)
        watcher.padding(_name_of(key, left, right).encode(), copies, is_padded)


def _bytes_of_copies(left: list[int], right: list[int], element_bytes: int) -> int:
    result = [*left[:-1], right[-1]]
    return sum(
        math.prod(shape) * element_bytes
        for shape in (left, right, result)
        if any(side * element_bytes % _ALIGNMENT for side in shape[-2:])
    )


def _name_of(key: str, *shapes: Sequence[int]) -> str:
    operands = " by ".join("x".join(map(str, shape)) for shape in shapes)
    return f"{operands} ({zlib.crc32(key.encode()):08x})"
