"""Allen's thirteen relations between two intervals, spelled like a label's meaning."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

# Before, meets, overlaps, finished by, includes, starts, equals, and the inverses of the first six in reverse.
RELATIONS = ("<<<<", "<<=<", "<<><", "<<>=", "<<>>", "=<><", "=<>=", "=<>>", "><><", "><>=", "><>>", ">=>>", ">>>>")

Pairs = NDArray[np.int64]  # [pairs, 2]: the positions of each source and target among the document's events
Timeline = NDArray[np.float64]  # [events, 2]: each event's start and end


@cache
def allowed(meaning: str | None) -> int:
    """One bit for each relation that the meaning allows. No meaning allows them all."""
    return sum(
        1 << bit
        for bit, relation in enumerate(RELATIONS)
        if all(wanted in ("?", sign) for wanted, sign in zip(meaning or "????", relation, strict=True))
    )


def _by_region() -> NDArray[np.int64]:
    regions = ("<<", "=<", "><", ">=", ">>")  # of one point against an interval's start and end
    spellings = [[start + end for end in regions] for start in regions]
    return np.array([[RELATIONS.index(s) if s in RELATIONS else 0 for s in row] for row in spellings])


# [5, 5]: a source's relation, by where its start and its end lie: before the target, at its start, inside it, at its
# end or after it. The cells in which the source would not start before it ends mean nothing.
BY_REGION = _by_region()


def relations_in(timeline: Timeline, pairs: Pairs) -> NDArray[np.int64]:
    """For each pair, the index of the relation that holds."""
    source, target = timeline.take(pairs.T, axis=0)
    start, end = (np.sign(source - target[:, :1]) + np.sign(source - target[:, 1:]) + 2).astype(np.int64).T
    found: NDArray[np.int64] = BY_REGION[start, end]
    return found
