"""How much a test may leave in the fixtures that outlive it.

A shared model gets its gradients from whichever test runs first, so what one test leaves depends
on the order. But by the end of a test the fixtures hold all that it needs, whoever made it. So the
baseline stores that total for each attribute, and in any order the test may leave up to as much."""

from __future__ import annotations

import json
from collections import Counter
from typing import NamedTuple


class Kept(NamedTuple):
    """Bytes in wider fixtures, by the attribute that holds them."""

    left: Counter[str]  # by this test
    held: Counter[str]  # from it and from earlier tests

    def as_json(self) -> bytes:
        parts = {key: sizes for key, sizes in self._asdict().items() if sizes}
        return json.dumps(parts).encode()

    @staticmethod
    def from_json(text: str) -> Kept | None:
        parts = json.loads(text)
        if parts is None:
            return None
        return Kept(Counter(parts.get("left", {})), Counter(parts.get("held", {})))


def excess_over(stored: Kept, now: Kept) -> Counter[str]:
    """What the test leaves beyond its baseline. A renamed attribute is no excess."""
    excess = now.left - stored.held
    renamed = sum(size for attribute, size in stored.left.items() if attribute not in now.held)
    return excess if sum(excess.values()) > renamed else Counter()


def made_by_other_tests(stored: Kept, now: Kept) -> Counter[str]:
    """What this test leaves now but an earlier test made then, so the stored peak lacks it."""
    return now.left & (stored.held - stored.left)
