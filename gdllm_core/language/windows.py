"""Choosing the stretches of text that the model reads for each pair."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gdllm_core.language.tokens import Indices, Tokens

# `one-pass` reads two events in one window if they are at most this many sentences apart.
NEAR = 2


@dataclass(frozen=True, slots=True)
class Reading:
    """Windows, each read on its own, and the pairs that are scored from them."""

    windows: list[Indices]  # ascending positions in the document
    pairs: Indices  # [P], which of the document's pairs
    firsts: Indices  # [P, 2], where each event starts in the windows laid end to end


def read_each_pair(tokens: Tokens, pairs: Indices, limit: int) -> Iterator[Reading]:
    """One window a reading: the sentences that its pairs span or, past `limit` tokens, an excerpt around each event."""
    starts, ends = _span(_sentences(tokens)[pairs]).T
    fits = ends - starts <= limit
    excerpts = _excerpts(tokens, limit // 2)
    stretches: dict[tuple[int, ...], list[int]] = {}
    for pair in np.lexsort([ends, starts, ~fits]):
        bounds = (starts[pair], ends[pair]) if fits[pair] else excerpts[np.sort(pairs[pair])].flatten()
        stretches.setdefault(tuple(bounds), []).append(int(pair))
    for key, members in stretches.items():
        window = np.unique(np.concatenate([np.arange(*bounds) for bounds in np.reshape(key, (-1, 2))]))
        yield Reading([window], np.array(members), np.searchsorted(window, tokens.events[pairs[members], 0]))


def read_once(tokens: Tokens, pairs: Indices, size: int, limit: int) -> Iterator[Reading]:
    """Windows of whole sentences that take in further pairs and events while they stay within `size` tokens.

    A near pair lies in one window. The events of any other pair are each read where they stand, so the tokens read
    grow with the text and not with the pairs. The windows that such pairs link form one reading.
    """
    sentences = _sentences(tokens)
    around = np.where(np.diff(sentences) <= limit, sentences, _excerpts(tokens, limit // 2))
    together = _span(around[pairs])
    gaps = np.abs(np.diff(tokens.sentence_of(tokens.events[pairs, 0])))
    near = ((gaps <= NEAR) & (np.diff(together) <= limit))[:, 0]

    # Pairs and events both ask for a stretch. Events are numbered on from the pairs.
    asked = np.concatenate([together, around])
    askers = np.where(near[:, None], np.arange(len(pairs))[:, None], len(pairs) + pairs)
    stretches: dict[tuple[int, int], list[int]] = {}
    for asker in np.unique(askers).tolist():
        stretches.setdefault(tuple(asked[asker].tolist()), []).append(asker)
    merged = list(_merge(stretches, min(size, limit)))
    bounds = np.array([stretch for stretch, _ in merged])
    window_of, turn = np.zeros((2, len(asked)), dtype=np.int64)
    for window, (_, members) in enumerate(merged):
        window_of[members], turn[members] = window, range(len(members))

    homes = window_of[askers]  # [pairs, 2 events]
    linked = np.isin(homes[:, 0], homes[homes[:, 0] != homes[:, 1]])
    readings = np.where(linked, len(merged), homes[:, 0])
    order = np.lexsort([turn[askers[:, 0]], readings])
    for chosen in np.split(order, np.flatnonzero(np.diff(readings[order])) + 1):
        windows = np.unique(homes[chosen])
        starts, ends = bounds[windows].T
        shifts = np.cumsum(ends - starts) - ends
        firsts = tokens.events[pairs[chosen], 0] + shifts[np.searchsorted(windows, homes[chosen])]
        yield Reading([np.arange(*bounds[window]) for window in windows], chosen, firsts)


def read_all(tokens: Tokens, together: int, size: int, limit: int) -> Indices:
    """[windows, 2] that cover the text as `read_once` would if every `together` sentences in a row held a pair.

    A sentence too long for that is read in parts.
    """
    parts = [
        np.arange(start, end, size // (together + 1)) if end - start > limit // together else [start]
        for start, end in pairwise(tokens.boundaries)
    ]
    cuts = np.concatenate([*parts, tokens.boundaries[-1:]]).tolist()
    stretches = zip(cuts, cuts[together:] or cuts[-1:], strict=False)
    return np.array([bounds for bounds, _ in _merge({stretch: [] for stretch in stretches}, size)])


def _sentences(tokens: Tokens) -> Indices:
    """[events, 2]: where the sentences that hold each event start and end."""
    first, end = tokens.events.T
    starts, ends = tokens.sentence_of(first), tokens.sentence_of(end - 1) + 1
    return np.stack([tokens.boundaries[starts], tokens.boundaries[ends]], axis=1)


def _span(stretches: Indices) -> Indices:
    """[pairs, 2 events, 2] -> [pairs, 2]: the stretch that covers both."""
    return np.stack([stretches[..., 0].min(axis=1), stretches[..., 1].max(axis=1)], axis=1)


def _excerpts(tokens: Tokens, length: int) -> Indices:
    """[events, 2]. They start on a grid, so nearby events share one. An event lies in the middle half if it can."""
    first, end = tokens.events.T
    step = length // 2
    starts = np.maximum(0, (first - step // 2) // step * step)
    starts = np.where(end <= starts + length, starts, first)
    return np.stack([starts, np.minimum(starts + length, len(tokens.ids))], axis=1)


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
