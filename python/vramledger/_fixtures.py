"""The fixtures that outlive a test, and the names of their baselines."""

from __future__ import annotations

import dataclasses
import inspect
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from ._test_baselines import Baselines
from ._test_tally import Outcome, Result

_LONGEST_PARAMETER = 60


class Block(NamedTuple):
    attribute: str  # the nearest name under which the fixture holds it, such as "grad"
    size: int


@dataclasses.dataclass(eq=False)
class Fixture:
    """One instance, from its set-up to its teardown."""

    argument: str  # what tests call it
    place: str  # a file or a node's id; empty for one that is not the project's own
    variant: list[str]  # distinguishes instances of the same function
    value: object = None
    result: Result = Result(Outcome.NOT_JUDGED)  # of its set-up
    left_by_tests: dict[int, Block] = dataclasses.field(default_factory=dict)  # by address

    def name(self, stage: str = "fixture") -> str:
        variant = f"[{', '.join(self.variant)}]" if self.variant else ""
        return f"{self.place or 'plugin'}::{stage} {self.argument}{variant}"


def _text_of_parameter(definition: Any, request: Any, root: Path) -> str:
    """Part of a baseline's name, so it must not vary with the process or the order of tests."""
    value = request.param
    if not isinstance(value, (str, int, float, type(None))):
        for index, own in enumerate(definition.params or ()):
            if own is value:
                return f"#{index}"
    try:
        text = getattr(value, "__qualname__", None) or repr(value)
    except Exception:
        text = ""
    if not text or " at 0x" in text or isinstance(value, (set, frozenset)):
        return f"{type(value).__name__} #{request.param_index}"
    text = text.replace(f"{root}/", "")
    if len(text) <= _LONGEST_PARAMETER and text.isprintable():
        return text
    return f"{type(value).__name__} {zlib.crc32(text.encode(errors='replace')):08x}"


def _place_of(definition: Any, request: Any, baselines: Baselines) -> str:
    """The fixture's file. One that can see its module or class may differ for each of them, so
    its place is that module or class."""
    sees_its_node = "request" in definition.argnames or "::" in definition.baseid
    if sees_its_node and definition.scope in ("module", "class"):
        return baselines.name_of(request.node)
    code = getattr(inspect.unwrap(definition.func), "__code__", None)
    return baselines.name_of_file(Path(code.co_filename)) if code else ""


def describe(definition: Any, request: Any, needed: list[Fixture], baselines: Baselines) -> Fixture:
    place = _place_of(definition, request, baselines)
    variant = []
    for other in needed:
        # A module may put a fixture of its own in place of one that a shared fixture needs.
        if other.place not in ("", place):
            variant.append(f"{other.argument} of {other.place}")
        variant += other.variant
    if hasattr(request, "param"):
        text = _text_of_parameter(definition, request, baselines.root)
        variant.append(f"{definition.argname}={text}")
    return Fixture(definition.argname, place, list(dict.fromkeys(variant)))
