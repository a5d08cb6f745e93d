"""What is known of the order of some events' start and end points, closed under transitivity."""

from collections.abc import Iterator
from functools import cache

from gdllm_core.decoding.intervals import allowed
from gdllm_core.labels import LabelSet

# A meaning's character, a point of the source and one of the target. Those that imply the others come first.
_COMPARISONS = ((2, 1, 0), (1, 0, 1), (0, 0, 0), (3, 1, 1))


def _spell(bits: int) -> str:
    return "".join("?<>="[(bits >> i & 1) + (bits >> i + 3 & 2)] for i in range(4))


_MEANINGS = [_spell(bits) for bits in range(256)]


class PointOrder:
    """Event i starts at point 2i and ends at point 2i + 1. Sets of points are the bits of an integer.

    A point that is no later than another is strictly earlier, unless the reverse is known too.
    """

    def __init__(self, events: int) -> None:
        self._later = [(2 if point % 2 else 3) << point // 2 * 2 for point in range(2 * events)]  # or at the same time
        self._earlier = [(3 if point % 2 else 1) << point // 2 * 2 for point in range(2 * events)]

    def known(self, source: int, target: int) -> str:
        """All that follows about the two events, as a meaning."""
        start, shift, later, earlier = 2 * source, 2 * target, self._later, self._earlier
        return _MEANINGS[
            later[start] >> shift & 3
            | (later[start + 1] >> shift & 3) << 2
            | (earlier[start] >> shift & 3) << 4
            | (earlier[start + 1] >> shift & 3) << 6
        ]

    def add(self, source: int, target: int, meaning: str) -> None:
        """The meaning must be compatible with what is known."""
        for first, second in links(source, target, meaning):
            self._link(first, second)

    def learn(self, other: "PointOrder", events: list[int]) -> None:
        """Add what `other` knows about these events, which have the same numbers there."""
        points = sum(3 << 2 * event for event in events)
        for first in _members(points):
            while news := other._later[first] & points & ~self._later[first]:
                self._link(first, news.bit_length() - 1)

    def _link(self, first: int, second: int) -> None:
        later, earlier = self._later, self._earlier
        before, after = earlier[first] & ~earlier[second], later[second] & ~later[first]
        for point in _members(before):
            later[point] |= after
        for point in _members(after):
            earlier[point] |= before


def links(source: int, target: int, meaning: str) -> list[tuple[int, int]]:
    """The meaning as pairs of points, of which the first is no later than the second."""
    found = []
    for character, of_source, of_target in _COMPARISONS:
        ours, theirs = 2 * source + of_source, 2 * target + of_target
        found += [(ours, theirs)] * (meaning[character] in "<=") + [(theirs, ours)] * (meaning[character] in ">=")
    return found


@cache
def compatible(known: str, meaning: str | None) -> bool:
    return bool(allowed(known) & allowed(meaning))


@cache
def implies(known: str, meaning: str | None) -> bool:
    return not allowed(known) & ~allowed(meaning)


@cache
def implied_label(known: str, labels: LabelSet) -> int | None:
    """The label that says most among those that follow from what is known."""
    following = [i for i, meaning in enumerate(labels.meanings) if meaning and implies(known, meaning)]
    return min(following, key=lambda i: allowed(labels.meanings[i]).bit_count(), default=None)


def _members(points: int) -> Iterator[int]:
    while points:
        point = points.bit_length() - 1
        points ^= 1 << point
        yield point
