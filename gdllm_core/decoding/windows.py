"""A long document in pieces, so that the work on nearby pairs grows only with their number.

A closure over all events would be quadratic. A window's closure covers its own events and those earlier ones that still
have pairs to come, and it inherits what is known about the latter, so a chain of any length is still followed.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gdllm_core.decoding.intervals import Pairs
from gdllm_core.decoding.order import PointOrder

WINDOW_EVENTS = 300


@dataclass(frozen=True, slots=True)
class Window:
    rows: NDArray[np.int64]  # the pairs whose later event is new in this window
    pairs: Pairs  # the same, by their events' numbers in `order`
    order: PointOrder
    inherited: list[int]  # the events that it shares with the window before, under the same numbers


def windows(pairs: Pairs) -> Iterator[Window]:
    """Each starts from what the caller added to the order of the one before."""
    events, positions = np.unique(pairs, return_inverse=True)
    last = positions.max(axis=1)
    by_last = np.argsort(last, kind="stable")
    bounds = np.searchsorted(last[by_last], np.arange(len(events) + 1))
    needed_until = np.zeros(len(events), dtype=np.int64)
    np.maximum.at(needed_until, positions, last[:, None])

    numbers, present = np.zeros_like(needed_until), np.arange(0)
    start, previous = 0, PointOrder(0)
    while start < len(events):
        present = present[needed_until[present] >= start]
        inherited = numbers[present].tolist()
        # Taking at least as many events as are inherited keeps the windows few when pairs reach far.
        end = min(len(events), start + max(WINDOW_EVENTS, len(present)))
        numbers[start:end] = np.setdiff1d(np.arange(len(present) + end - start), inherited)[: end - start]
        present = np.append(present, np.arange(start, end))
        order = PointOrder(int(numbers[present].max()) + 1)
        order.learn(previous, inherited)
        rows = by_last[bounds[start] : bounds[end]]
        yield Window(rows, numbers[positions[rows]], order, inherited)
        start, previous = end, order
