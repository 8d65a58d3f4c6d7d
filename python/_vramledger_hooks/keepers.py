"""Finds what keeps the blocks of a pile alive.

It searches forwards from the user's names, which is quick. For what that does not find, it searches
the heap for the arrays and goes backwards from them, to a library's global or round a cycle.
"""

from __future__ import annotations

import gc
import itertools
import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple

from . import names, paths, watcher
from .arrays import ArrayReader, Use
from .names import Scope
from .paths import Path
from .watcher import PiledBlock

# Of a longer container, such as a data set, the first search takes this many at each end.
_PARTS_AT_EACH_END = 200
# Each step backwards reads the whole heap, and costs more for each object that it starts from.
_SEARCHES_BACKWARDS = 3  # for each pile
_WIDEST_STEP_BACKWARDS = 32
# As `keeping`, in harness/src/common/data/event.hpp.
_DIRECTLY, _BY_AUTOGRAD, _AS_GARBAGE = range(3)
_PLAIN = frozenset(map(id, (str, bytes, int, float, bool, type(None))))


class _OutOfTimeError(Exception):
    pass


class _Holder(NamedTuple):
    """It does not refer to its array, whose references are to be counted."""

    array_id: int
    use: Use
    block: PiledBlock


class _Piles:
    """The blocks that are being looked for."""

    def __init__(self, blocks: list[PiledBlock], deadline: float) -> None:
        self.blocks = blocks
        self.old_blocks = Counter(block.pile for block in blocks if block.is_old)
        self._deadline = deadline
        self.start_anew()

    def start_anew(self) -> None:
        self._missing = {block.address: block for block in self.blocks}

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _OutOfTimeError

    def take_blocks_of(self, array: object, reader: ArrayReader) -> list[_Holder]:
        found = []
        for use in reader.uses_of(array):
            if block := self._missing.pop(use.address, None):
                found.append(_Holder(id(array), use, block))
            self.check_time()
        return found

    def tell(self, holder: _Holder, text: str, bytes_in_use: int | None = None) -> None:
        """`bytes_in_use` is given if the holder is garbage."""
        use, block = holder.use, holder.block
        # A pool rounds a block up to 512 bytes, and otherwise by less than its own size.
        is_a_view = use.size > 0 and block.size >= 2 * max(use.size, 512) and not use.through
        watcher.keeper(
            block.pile,
            (f"{text}, through {use.through}" if use.through else text).encode(errors="replace"),
            _AS_GARBAGE if bytes_in_use is not None else _BY_AUTOGRAD if use.through else _DIRECTLY,
            use.size if is_a_view else 0,
            block.size,
            bytes_in_use or 0,
        )
        del self.old_blocks[block.pile]


def _is_librarys_class(kind: type) -> bool:
    module = type.__dict__["__dict__"].__get__(kind).get("__module__")
    return type(module) is not str or not names.is_users_module(
        names.globals_of(sys.modules.get(module))
    )


class _ForwardSearch:
    """Breadth first. It enters no module and no library's class, which lead to every object."""

    def __init__(self, piles: _Piles, left_out: Iterable[object], is_whole: bool) -> None:
        self._piles, self._is_whole = piles, is_whole
        self.has_skipped = False
        self._reader = ArrayReader()
        self._holders: dict[int, list[tuple[_Holder, object]]] = {}  # by pile, with their arrays
        # By an object's id: the object that led to it, or None. The queue keeps them all alive.
        self._parents: dict[int, object] = dict.fromkeys(map(id, left_out))
        self._queue: list[object] = []
        self._roots: dict[int, tuple[str, str]] = {}  # by id: a name and its place

    def go_from(self, scopes: list[Scope]) -> None:
        start = len(self._queue)
        for scope in scopes:
            for name, thing in list(scope.variables.items()):
                if id(thing) not in self._parents and type(name) is str:
                    self._parents[id(thing)] = None
                    self._roots[id(thing)] = (name, scope.place)
                    self._queue.append(thing)
        for thing in itertools.islice(self._queue, start, None):
            if not self._piles.old_blocks:
                return
            if self._reader.is_array(type(thing)):
                self._read(thing)
            self._follow(thing)

    def _read(self, array: object) -> None:
        for holder in self._piles.take_blocks_of(array, self._reader):
            if not holder.block.is_old:
                continue
            found = self._holders.setdefault(holder.block.pile, [])
            found.append((holder, array))
            # The first few may be the latest results, which the loop's own names hold.
            if len(found) > self._piles.old_blocks[holder.block.pile] // 2 > 0:
                self._piles.tell(holder, paths.describe([self._path_to(each) for _, each in found]))

    def _follow(self, thing: Any) -> None:
        kind = type(thing)
        if issubclass(kind, ModuleType) or (issubclass(kind, type) and _is_librarys_class(thing)):
            return
        self._piles.check_time()
        parts = gc.get_referents(thing)
        if len(parts) > 2 * _PARTS_AT_EACH_END and not self._is_whole:
            del parts[_PARTS_AT_EACH_END:-_PARTS_AT_EACH_END]
            self.has_skipped = True
        for part in parts:
            if id(part) not in self._parents and id(type(part)) not in _PLAIN:
                self._parents[id(part)] = thing
                self._queue.append(part)

    def _path_to(self, array: object) -> Path:
        objects = [array]
        while (parent := self._parents[id(objects[-1])]) is not None:
            objects.append(parent)
        return Path(*self._roots[id(objects[-1])], objects[::-1])


def _search_forwards(piles: _Piles, *, is_whole: bool) -> bool:
    """Returns whether it has skipped the middle of a long container."""
    frames = names.running_frames()
    modules = map(names.globals_of, list(sys.modules.values()))
    left_out = [*frames, *modules, *(frame.f_globals for frame in frames)]
    search = _ForwardSearch(piles, left_out, is_whole)
    users = [frame for frame in frames if names.is_users_frame(frame)]
    # A library's locals come last. During a forward pass they hold the latest activations.
    scopes = [names.scope_of_frame(frame) for frame in (*users, *frames)]
    search.go_from([*names.scopes_of_modules(frames), *scopes[: len(users)]])
    search.go_from(scopes[len(users) :])
    return search.has_skipped


def _arrays_in_the_heap(reader: ArrayReader) -> list[object]:
    heap = gc.get_objects()
    kinds = list(map(type, heap))
    keys = list(map(id, kinds))
    wanted = {key for key, kind in dict(zip(keys, kinds)).items() if reader.is_array(kind)}  # noqa: B905
    return list(itertools.compress(heap, map(wanted.__contains__, keys)))


def _is_garbage(group: list[object], arrays: list[object]) -> bool:
    """As the collector decides it: every reference to the group comes from inside it."""
    inside = Counter(map(id, gc.get_referents(*group, arrays)))
    # Nothing else refers to this list, so its count shows what the counting adds.
    group.append([])
    *counts, added = map(sys.getrefcount, group)
    group.pop()
    return [count - added for count in counts] == [inside[key] for key in map(id, group)]


class _BackwardSearch:
    def __init__(self, piles: _Piles) -> None:
        self._piles = piles
        self._modules = set(map(id, map(names.globals_of, list(sys.modules.values()))))
        reader = ArrayReader()
        self._arrays = _arrays_in_the_heap(reader)
        self._holders = [
            holder for each in self._arrays for holder in piles.take_blocks_of(each, reader)
        ]

    def explain(self, pile: int) -> None:
        blocks = [block for block in self._piles.blocks if block.pile == pile]
        unreached = [each for each in self._holders if each.block.pile == pile]
        old = sorted(
            (each for each in unreached if each.block.is_old),
            key=lambda each: blocks.index(each.block),
        )
        if 2 * len(old) < self._piles.old_blocks[pile]:
            return None
        found: list[Path] = []
        for holder in old[-_SEARCHES_BACKWARDS:]:
            path, group = self._referrers_of(holder.array_id, found)
            if path is not None:
                found.append(path)
            elif not found and group and _is_garbage(group, self._arrays):
                in_use = sum(block.size for block in blocks) - sum(
                    each.block.size for each in unreached
                )
                return self._piles.tell(holder, paths.describe_cycle(group), in_use)
            elif not found:
                return None
        return self._piles.tell(old[-1], paths.describe(found))

    def _referrers_of(self, array_id: int, found: list[Path]) -> tuple[Path | None, list[object]]:
        """The path from a module's global or a class, or else all that leads to the array, nearest
        first. Neither, if that is too much."""
        group: list[Any] = [each for each in self._arrays if id(each) == array_id]
        leads_to = {array_id: 0}  # by id: an index into `group`
        ours = {id(group), id(self._arrays), *(id(path.objects) for path in found)}
        start = 0
        while start < len(group) <= start + _WIDEST_STEP_BACKWARDS:
            self._piles.check_time()
            level = tuple(group[start:])
            indices = dict(zip(map(id, level), itertools.count(start)))
            start = len(group)
            for each in gc.get_referrers(*level):
                if (
                    id(each) in leads_to
                    or id(each) in ours
                    or each is level
                    or names.is_our_own(each)
                ):
                    continue
                part = next(filter(indices.__contains__, map(id, gc.get_referents(each))))
                leads_to[id(each)] = indices[part]
                if id(each) in self._modules:
                    objects = _way_from(each, group, leads_to)
                    name = paths.key_of(objects[0], each)
                    return Path(name, names.place_of_module(each), objects), []
                group.append(each)
                if issubclass(type(each), type):
                    objects = _way_from(each, group, leads_to)
                    return Path(*paths.name_and_home_of(each), [each, *objects]), []
        return None, group if start == len(group) else []


def _way_from(start: object, group: list[object], leads_to: dict[int, int]) -> list[object]:
    """Without `start` itself."""
    objects = [group[leads_to[id(start)]]]
    while objects[-1] is not group[0]:
        objects.append(group[leads_to[id(objects[-1])]])
    return objects


def report(blocks: list[PiledBlock], deadline: float) -> None:
    """A pile that the whole search does not explain loses any earlier answer."""
    piles = _Piles(blocks, deadline)
    with suppress(_OutOfTimeError):
        has_skipped = _search_forwards(piles, is_whole=False)
        if piles.old_blocks:
            backwards = _BackwardSearch(piles)
            for pile in list(piles.old_blocks):
                backwards.explain(pile)
        if piles.old_blocks and has_skipped:
            piles.start_anew()
            _search_forwards(piles, is_whole=True)
        for pile in piles.old_blocks:
            watcher.keeper(pile, b"", _DIRECTLY, 0, 0, 0)
