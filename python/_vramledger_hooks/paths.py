"""Puts the way from a name to an array into words. It runs none of the program's code, so the only
`repr` that it shows is that of a plain string."""

from __future__ import annotations

import functools
import gc
import itertools
import os
import sys
from collections import Counter
from contextlib import suppress
from types import (
    CodeType,
    CoroutineType,
    FrameType,
    FunctionType,
    GeneratorType,
    GetSetDescriptorType,
    MemberDescriptorType,
    TracebackType,
)
from typing import Any, NamedTuple

from . import names

_LONGEST_NAME = 48
_MOST_STEPS = 10
_CACHE = type(functools.lru_cache(maxsize=None)(len))
# Attributes that are computed in C, and are safe to read, by the module of their class.
_PLAIN_ATTRIBUTES = {
    "builtins": ("__defaults__", "__kwdefaults__", "__context__", "__cause__", "args"),
    "torch._C": ("_backward_hooks",),
}


class Path(NamedTuple):
    name: str
    place: str
    objects: list[Any]  # from the one that has the name to the array


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "..."


def _class_name(thing: object) -> str:
    return _short(type.__dict__["__name__"].__get__(type(thing)))


def _kind_of(thing: object) -> str:
    if type(thing) is _CACHE:
        return "an lru_cache"
    name = "tensor" if _class_name(thing) == "Tensor" else _class_name(thing)
    return f"{'an' if name[:1].lower() in 'aeio' else 'a'} {name}"


def _function_at(code: CodeType, line: int) -> str:
    return f"{_short(names.name_of_function(code))} ({os.path.basename(code.co_filename)}:{line})"


def _attributes_of(thing: object) -> dict[str, object]:
    """Those that the interpreter keeps for it, with its dictionary as `__dict__`."""
    found: dict[str, object] = {"__class__": type(thing)}
    for base in type.__dict__["__mro__"].__get__(type(thing)):
        plain = _PLAIN_ATTRIBUTES.get(str(type.__dict__["__module__"].__get__(base)), ())
        for name, member in type.__dict__["__dict__"].__get__(base).items():
            is_plain = name == "__dict__" or name in plain
            if type(member) is MemberDescriptorType or (
                is_plain and type(member) is GetSetDescriptorType
            ):
                with suppress(AttributeError):
                    found.setdefault(name, member.__get__(thing))
    return found


def key_of(part: object, items: Any) -> str:
    """Empty unless it is a string."""
    return next(
        (key for key, value in list(dict.items(items)) if value is part and type(key) is str), ""
    )


def _local_name(frame: FrameType | None, part: object) -> str:
    return _short(key_of(part, names.locals_of(frame) if frame else {})) or "a temporary"


class _Wording:
    """A path is an expression, and a further one after each closure or frame."""

    def __init__(self, name: str, objects: list[Any], keeper: int) -> None:
        self._objects, self._keeper = objects, keeper
        self._leads = [""]
        self._expressions = [[_short(name)]]
        self._with_keeper = 0  # which expression goes through the keeper
        depth = 0
        while depth < len(objects) - 1 and type(objects[depth]) is not _CACHE:
            depth += self._add_step(depth)
            if depth <= keeper:
                self._with_keeper = len(self._leads) - 1
        self._kind = _kind_of(objects[depth if type(objects[depth]) is _CACHE else keeper])

    def _begin(self, lead: str, name: str) -> None:
        self._leads.append(f", through {lead}, which holds ")
        self._expressions.append([name])

    def _add_step(self, depth: int) -> int:
        """Returns how many objects it has gone on by."""
        thing, part, *rest = self._objects[depth : depth + 3]
        kind = type(thing)
        if kind is FunctionType and part is thing.__closure__ and rest:
            name = thing.__code__.co_freevars[list(map(id, part)).index(id(rest[0]))]
            function = _function_at(thing.__code__, thing.__code__.co_firstlineno)
            self._begin(f"the closure of {function}", _short(name))
            return 2
        if type(part) in (TracebackType, FrameType):
            return 1
        if kind in (FrameType, GeneratorType, CoroutineType):
            frame = (
                thing if kind is FrameType else getattr(thing, "gi_frame", None) or thing.cr_frame
            )
            is_raised = any(type(each) is TracebackType for each in self._objects[:depth])
            function = _function_at(frame.f_code, frame.f_lineno)
            lead = f"a traceback of {function}" if is_raised else f"the frame of {function}"
            self._begin(lead, _local_name(frame, part))
            return 1
        step, objects = self._attribute_or_item(thing, part, rest, depth == self._keeper)
        self._expressions[-1].append(step)
        return objects

    @staticmethod
    def _attribute_or_item(thing: Any, part: Any, rest: list[Any], varies: bool) -> tuple[str, int]:
        attributes = _attributes_of(thing)
        own = attributes.get("__dict__")
        is_class = issubclass(type(thing), type)
        if rest and type(part) is dict and (part is own or is_class):
            return "." + _short(key_of(rest[0], part)), 2
        if name := key_of(part, attributes) or (type(own) is dict and key_of(part, own)):
            return "." + _short(name), 1
        key = key_of(part, thing) if issubclass(type(thing), dict) and not varies else ""
        is_container = any("__len__" in vars(base) for base in type.mro(type(thing)))
        return f"[{_short(key)!r}]" if key else "[...]" if is_container else "", 1

    def text(self, place: str, with_kind: bool = True) -> str:
        parts = []
        for index, steps in enumerate(self._expressions):
            parts += [self._leads[index], _expression_of(steps)]
            if with_kind and index == self._with_keeper:
                parts.append(f", {self._kind}")
            if index == 0 and place:
                parts.append(f" in {place}")
        return "".join(parts)


def _expression_of(steps: list[str]) -> str:
    """A chain such as `.next.next.next` is cut short."""
    merged: list[str] = []
    for step in steps:
        key = step[2:-2]
        # PyTorch shows the entries of these as a module's attributes, or as its items.
        if merged[-1:] in (["._modules"], ["._buffers"], ["._parameters"]) and step.startswith(
            "['"
        ):
            merged[-1] = f"[{key}]" if key.isdigit() else f".{key}"
        else:
            merged.append(step)
    kept = []
    for step, repeats in itertools.groupby(merged):
        count = len(list(repeats))
        kept += [step] * count if count <= 2 else [step, "..." + step[1:]]
    if len(kept) > _MOST_STEPS:
        kept[_MOST_STEPS // 2 : -_MOST_STEPS // 2] = [" ... "]
    return "".join(kept)


def describe(paths: list[Path]) -> str:
    """The keeper is the last object that most of the paths share."""
    depth = 0
    while len(paths) > 1:
        following = Counter(id(path.objects[depth]) for path in paths if depth < len(path.objects))
        commonest, count = (following.most_common(1) or [(0, 0)])[0]
        if depth > 0 and (2 * count <= len(paths) or count < 2):
            break
        paths = [p for p in paths if depth < len(p.objects) and id(p.objects[depth]) == commonest]
        depth += 1
    name, place, objects = min(paths, key=lambda path: len(path.objects))
    return _Wording(name, objects, max(depth - 1, 0)).text(place)


def _cycle_through(start: object, members: dict[int, object]) -> list[object]:
    """From `start` back to it. Empty if there is none."""
    ways = [[start]]
    seen = set()
    for way in ways:
        for key in map(id, gc.get_referents(way[-1])):
            if key == id(start):
                return [*way, start]
            if key in members and key not in seen:
                seen.add(key)
                ways.append([*way, members[key]])
    return []


def describe_cycle(garbage: list[Any]) -> str:
    """It begins at what the user is likeliest to know: an object of a class of their own."""
    members = {id(each): each for each in garbage}
    lead = "a cycle that waits for the collector"
    for start in sorted(garbage, key=_strangeness_of):
        if not (cycle := _cycle_through(start, members)):
            continue
        if type(start) in (FrameType, FunctionType):
            first, *_, last = _Wording("", cycle, 0).text("", with_kind=False).partition("through ")
            way = (last or first).replace(", which holds", " holds", 1)
            return f"{lead}: {way}, which leads back to it"
        name, home = name_and_home_of(type(start))
        way = _Wording(name, cycle, len(cycle) - 1).text("", with_kind=False)
        return f"{lead}: {way} leads back to the {name} of {home}"
    return lead


def _module_of(kind: type) -> str:
    return str(type.__dict__["__dict__"].__get__(kind).get("__module__", "builtins"))


def name_and_home_of(kind: type) -> tuple[str, str]:
    variables = names.globals_of(sys.modules.get(_module_of(kind)))
    return _short(type.__dict__["__name__"].__get__(kind)), names.place_of_module(variables)


def _strangeness_of(thing: object) -> int:
    if type(thing) in (FrameType, FunctionType):
        return 1
    return 2 if _module_of(type(thing)) == "builtins" else 0
