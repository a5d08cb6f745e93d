"""Choosing the stretches of text that the model reads, so that each pair has both of its events, whole, in one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gdllm_core.language.tokens import Indices, Tokens


@dataclass(frozen=True, slots=True)
class Window:
    tokens: Indices  # ascending positions in the document
    pairs: Indices  # which of the document's pairs are read from this window


def plan_windows(tokens: Tokens, pairs: Indices, size: int, limit: int) -> Iterator[Window]:
    """Windows of whole sentences that take in further pairs while they stay within `size` tokens.

    With a size of 0 a window is just the sentences that its pairs span. A pair that spans more than `limit` tokens
    is read from an excerpt around each event, with the text between left out.
    """
    spans = tokens.events[pairs]  # [pairs, 2 events, 2]
    starts = tokens.boundaries[tokens.sentence_of(spans[..., 0].min(axis=1))]
    ends = tokens.boundaries[tokens.sentence_of(spans[..., 1].max(axis=1) - 1) + 1]
    near = ends - starts <= limit

    stretches: dict[tuple[int, int], list[int]] = {}
    for pair in np.flatnonzero(near):
        stretches.setdefault((int(starts[pair]), int(ends[pair])), []).append(int(pair))
    for (start, end), members in _merge(stretches, min(size, limit)) if size else sorted(stretches.items()):
        yield Window(np.arange(start, end), np.array(members))

    excerpts: dict[tuple[int, ...], list[int]] = {}
    for pair in np.flatnonzero(~near):
        both = sorted(_excerpt_start(int(first), int(end), limit // 2) for first, end in spans[pair])
        excerpts.setdefault(tuple(both), []).append(int(pair))
    for both_starts, members in excerpts.items():
        positions = np.unique(np.add.outer(both_starts, np.arange(limit // 2)))
        yield Window(positions[positions < len(tokens.ids)], np.array(members))


def _merge(stretches: dict[tuple[int, int], list[int]], size: int) -> Iterator[tuple[tuple[int, int], list[int]]]:
    """Open a window on the first stretch not yet taken, and give it every other that fits."""
    waiting = sorted(stretches, key=lambda stretch: (stretch[0], -stretch[1]))
    taken: set[tuple[int, int]] = set()
    for i, (start, end) in enumerate(waiting):
        if (start, end) in taken:
            continue
        reach = max(end, start + size)
        members = []
        for j in range(i, len(waiting)):
            stretch = waiting[j]
            if stretch[0] >= reach:
                break
            if stretch[1] <= reach and stretch not in taken:
                taken.add(stretch)
                members += stretches[stretch]
                end = max(end, stretch[1])
        yield (start, end), members


def _excerpt_start(first: int, end: int, length: int) -> int:
    """Excerpts start on a grid, so that nearby events share one. The event lies in the middle half if it can."""
    step = length // 2
    start = max(0, (first - step // 2) // step * step)
    return start if end <= start + length else first
