"""Local search over timelines. Whatever is read off one timeline is consistent, so only its score is in question."""

import numpy as np
from numpy.typing import NDArray

from gdllm_core.decoding.intervals import BY_REGION, RELATIONS, Pairs, Timeline, relations_in

SWEEPS = 2
# An event with more pairs than this tries only the places next to the partners with which it loses most.
ANCHORS = 12
TOLERANCE = 1e-6
# Moves divide gaps. Before floating point runs out, all times are replaced by their ranks.
NARROW = 1e-9

# [relations, 25]: turns a pair's scores into the steps between regions, which summing along both axes undoes.
_STEPS = np.diff(np.diff(np.eye(len(RELATIONS))[:, BY_REGION], axis=1, prepend=0), axis=2, prepend=0).reshape(-1, 25)


def improve(timeline: Timeline, pairs: Pairs, scores: NDArray[np.float64]) -> Timeline:
    """Moves one event at a time to its best place. `scores` is [pairs, relations], and their total never falls."""
    both_ways, scores = np.concatenate([pairs, pairs[:, ::-1]]), np.concatenate([scores, scores[:, ::-1]])
    by_event = np.argsort(both_ways[:, 0], kind="stable")
    both_ways, losses = both_ways[by_event], (scores.max(axis=1, keepdims=True) - scores)[by_event]
    bounds = np.searchsorted(both_ways[:, 0], np.arange(len(timeline) + 1))

    timeline, unsettled = timeline.copy(), np.ones(len(timeline), dtype=bool)
    for _ in range(SWEEPS):
        lost = losses[np.arange(len(losses)), relations_in(timeline, both_ways)]
        lost = np.bincount(both_ways[:, 0], lost, len(timeline)) * unsettled
        for event in np.argsort(-lost, kind="stable")[: np.count_nonzero(lost > TOLERANCE)]:
            own = slice(bounds[event], bounds[event + 1])
            if _move(timeline, both_ways[own], losses[own]):
                unsettled[both_ways[own, 1]] = True
            unsettled[event] = False
    return timeline


def _move(timeline: Timeline, pairs: Pairs, losses: NDArray[np.float64]) -> bool:
    """Whether the source of all these pairs had a better place."""
    event, partners = pairs[0, 0], timeline[pairs[:, 1]]
    lost = losses[np.arange(len(pairs)), relations_in(timeline, pairs)]
    if lost.sum() <= TOLERANCE:
        return False

    # Time falls into cells: the even ones are gaps, and cell 2k + 1 is the partners' k-th point.
    points = np.unique(partners)
    cells = 2 * np.searchsorted(points, partners) + 1  # [pairs, 2]
    current = np.searchsorted(points, timeline[event]) + np.searchsorted(points, timeline[event], "right")
    near = cells[np.argsort(-lost, kind="stable")[:ANCHORS], :, None] + [-1, 0, 1]
    tried = np.unique(np.concatenate([near.ravel(), current, [0, 2 * len(points)]]))

    # [pairs, 5]: the first tried cell of each region.
    firsts = np.searchsorted(tried, cells[:, [0, 0, 0, 1, 1]] * [0, 1, 1, 1, 1] + [0, 0, 1, 0, 1])
    size = len(tried)
    steps = np.bincount((firsts[:, :, None] * size + firsts[:, None, :]).ravel(), (losses @ _STEPS).ravel(), size**2)
    totals = steps.reshape(size, size).cumsum(axis=0).cumsum(axis=1)  # [start's cell, end's cell]
    totals[tried[:, None] + tried[:, None] % 2 > tried] = np.inf  # a start and its end can share only a gap
    best = np.array(divmod(totals.argmin(), size))
    if totals[best[0], best[1]] >= lost.sum() - TOLERANCE:
        return False

    edges = np.concatenate([points[:1] - 1, points, points[-1:] + 1])
    low, high = edges[(tried[best] + 1) // 2], edges[tried[best] // 2 + 1]
    if ((low < high) & (high < low + NARROW)).any():
        timeline[:] = np.unique(timeline, return_inverse=True)[1]
        return _move(timeline, pairs, losses)
    timeline[event] = low + (high - low) * [1 / 3, 2 / 3]
    return True
