"""Measures and judges one test, or the set-up or the teardown of one wider fixture."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ._fixture_growth import Kept, excess_over, made_by_other_tests
from ._fixtures import Block, Fixture
from ._holdings import Holding, holdings_of, library_caches
from ._native import Status, Terms, encoded
from ._scope import Scope
from ._test_baselines import Baselines
from ._test_tally import Outcome, Result


def _bytes_by_attribute(blocks: Iterable[Block]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for block in blocks:
        sizes[block.attribute] += block.size
    return sizes


def _held_by(fixtures: list[Fixture]) -> Counter[str]:
    """A block that several fixtures hold counts once, under the first one's attribute."""
    blocks: dict[int, Block] = {}
    for fixture in reversed(fixtures):
        blocks |= fixture.left_by_tests
    return _bytes_by_attribute(blocks.values())


class Stage:
    def __init__(self, baselines: Baselines, *, updates: bool) -> None:
        self._baselines = baselines
        self._updates = updates
        self.scope = Scope(skips_first_uses=True, starts_driver=False)
        self._kept = Kept(Counter(), Counter())
        # These keep their blocks live until the verdict, even if the fixture ends before that.
        self._left: dict[int, Holding] = {}
        self._rounding: Counter[str] = Counter()

    def close(self) -> None:
        self.scope.close()
        self._left.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.scope.pause()
        yield
        self.scope.resume()

    def survey(self, used: list[Fixture], lasting: Iterable[Fixture]) -> None:
        """Finds the blocks that this stage has left in the fixtures that outlive it."""
        held_before = _held_by(used)
        sizes: dict[int, int] = {}
        left: list[Block] = []
        unexplained = self.scope.live_bytes()
        for fixture in dict.fromkeys([*used, *lasting]):
            # Stop when no block is unexplained. But visit every used fixture, since several may
            # hold the same block.
            if unexplained <= 0 and not (left and fixture in used):
                break
            blocks: dict[int, Block] = {}
            for each in holdings_of([fixture.value], fixture.argument):
                if each.address not in sizes:
                    taken = self.scope.size_of(each.address)
                    unexplained -= taken
                    # How a pool rounds a block depends on what ran before.
                    sizes[each.address] = min(taken, each.size or taken)
                    if taken:
                        self._left[each.address] = each
                        self._rounding[each.attribute] += taken - sizes[each.address]
                        left.append(Block(each.attribute, sizes[each.address]))
                if size := sizes[each.address]:
                    blocks.setdefault(each.address, Block(each.attribute, size))
                elif each.address in fixture.left_by_tests:
                    blocks[each.address] = fixture.left_by_tests[each.address]
            fixture.left_by_tests = blocks
        own = _bytes_by_attribute(left)
        self._kept = Kept(own, own | held_before | _held_by(used))

    def _stored_for(self, name: str) -> Kept | None:
        if self._updates or not self._kept.held:
            return None
        return Kept.from_json(self.scope.kept_in_baseline(name, self._baselines.folder))

    def _with_rounding(self, sizes: Counter[str]) -> int:
        return sum(size + self._rounding[attribute] for attribute, size in sizes.items())

    def _allow_for_fixtures(self, terms: Terms, stored: Kept | None) -> list[str]:
        """Adjusts `terms` for the blocks left in fixtures. Returns the attributes under which
        there is too much, whose blocks count as a leak."""
        left = self._kept.left
        excess: Counter[str] = Counter()
        if stored is not None:
            excess = excess_over(stored, self._kept)
        elif not self._updates and 0 <= terms.limit < sum(left.values()):
            excess = left
        over_bound = Counter({attribute: left[attribute] for attribute in excess})
        self.scope.forget(at for at, each in self._left.items() if each.attribute not in over_bound)
        if terms.allowed_leak >= 0:
            terms.allowed_leak += self._with_rounding(over_bound) - sum(excess.values())
        if stored is None or terms.limit >= 0:
            terms.given_away += self._with_rounding(left - over_bound)
        else:
            terms.given_away += self._with_rounding(made_by_other_tests(stored, self._kept))
        return sorted(over_bound)

    def _judge(self, name: str, terms: Terms, *, needs_baseline: bool) -> Result:
        has_allocated = self.scope.has_allocated()
        # Store a baseline even for a test that allocated nothing, if its fixtures hold blocks: in
        # another order this test would make them.
        if needs_baseline or (self._kept.held if self._updates else self._kept.left):
            terms.name = encoded(name)
            terms.baselines = os.fsencode(self._baselines.folder)
            terms.in_fixtures = self._kept.as_json()
            terms.update = self._updates
        status, message = self.scope.judge(terms)
        if status == Status.UNAVAILABLE:
            return Result(Outcome.UNMEASURED, message)
        summary = self.scope.summary
        if status != Status.OK:
            return Result(Outcome.FAILED, message.rstrip(), summary)
        if message:
            return Result(Outcome.NO_BASELINE, summary=summary)
        return Result(Outcome.MEASURED if has_allocated else Outcome.NO_MEMORY, summary=summary)

    def judge_as_fixture(self, name: str) -> Result:
        """Gates only the peak, since a fixture is meant to keep memory."""
        terms = Terms(allowed_leak=-1, limit=-1)
        self.scope.excuse_first_use(library_caches())
        self._allow_for_fixtures(terms, self._stored_for(name))
        return self._judge(name, terms, needs_baseline=self.scope.has_allocated())

    def judge_as_test(self, name: str, terms: Terms) -> Result:
        stored = self._stored_for(name)
        may_leak = terms.allowed_leak < 0
        over_bound = self._allow_for_fixtures(terms, None if may_leak else stored)
        if may_leak:
            self.scope.excuse_first_use(library_caches())
        else:
            self.scope.drop_caches_and_garbage()

        # A test with a limit needs a baseline only to hold its debt.
        has_debt = self._baselines.has_debt(name) or (
            bool(terms.accepts_debt) and 0 <= terms.allowed_leak < self.scope.live_bytes()
        )
        has_allocated = self.scope.has_allocated()
        another_came_first = stored is not None and bool(stored.left)
        no_longer_allocates = (
            not has_allocated and not another_came_first and self._baselines.expects_memory_of(name)
        )
        if no_longer_allocates and terms.limit < 0 and not self._updates:
            return Result(Outcome.NO_LONGER_ALLOCATES)
        needs_baseline = (has_allocated or no_longer_allocates) and terms.limit < 0
        result = self._judge(name, terms, needs_baseline=needs_baseline or has_debt)

        if result.outcome is Outcome.FAILED and over_bound and not may_leak:
            return result._replace(
                message=f"{result.message}\nThe test leaves that in a wider fixture, under "
                f"{', '.join(over_bound)}. If it is meant to, use --vramledger-update",
            )
        lacks_a_bound = self._kept.left and stored is None and not self._updates
        if result.outcome is Outcome.MEASURED and lacks_a_bound:
            return result._replace(outcome=Outcome.NO_BASELINE)
        return result
