"""Reference reasoning that shares no code with the product: every timeline of a few events, or Floyd and Warshall."""

from functools import cache
from itertools import combinations, product

import numpy as np

from gdllm_core.labels import LabelSet

INTERVALS = ("BEFORE", "AFTER", "INCLUDES", "IS_INCLUDED", "SIMULTANEOUS")
TBDENSE, TDDMAN = LabelSet((*INTERVALS, "VAGUE")), LabelSet(INTERVALS)
MATRES, POINTS = LabelSet(("BEFORE", "AFTER", "EQUAL", "VAGUE")), LabelSet(("BEFORE", "AFTER", "EQUAL"))
TIMEML = LabelSet.closed([*INTERVALS, "IBEFORE", "BEGINS", "ENDS", "DURING", "IDENTITY"])
CORNERS = [(0, 0), (0, 1), (1, 0), (1, 1)]
SIGNS = {"<": -1, "=": 0, ">": 1}


@cache
def timelines(events):
    """[timelines, events, 2]: every order of the start and end points, ties included."""
    every = np.array(list(product(combinations(range(2 * events), 2), repeat=events)), dtype=np.int8)
    used = np.bitwise_or.reduce(1 << every.reshape(len(every), -1).astype(int), axis=1)
    return every[used & (used + 1) == 0]


def holds(times, pair, meaning):
    """For each of the timelines, whether the meaning is true of the pair."""
    true = np.ones(len(times), dtype=bool)
    for (ours, theirs), sign in zip(CORNERS, meaning or "????", strict=True):
        if sign != "?":
            true &= np.sign(times[:, pair[0], ours] - times[:, pair[1], theirs]) == SIGNS[sign]
    return true


def models(events, pairs, meanings):
    times = timelines(events)
    for pair, meaning in zip(pairs, meanings, strict=True):
        times = times[holds(times, pair, meaning)]
    return times


def point_order(pairs, meanings):
    """[points, points]: 0 if nothing is known, 1 if the row is no later than the column, 2 if it is earlier."""
    points = 2 * (np.max(pairs) + 1)
    order = np.eye(points, dtype=np.int8)
    order[range(0, points, 2), range(1, points, 2)] = 2
    for (source, target), meaning in zip(pairs, meanings, strict=True):
        for (ours, theirs), sign in zip(CORNERS, meaning or "????", strict=True):
            a, b = 2 * source + ours, 2 * target + theirs
            order[a, b] = max(order[a, b], {"<": 2, "=": 1}.get(sign, 0))
            order[b, a] = max(order[b, a], {">": 2, "=": 1}.get(sign, 0))
    for k in range(points):
        into, onward = order[:, k, None], order[k]
        order = np.maximum(order, np.maximum(into, onward) * (into * onward > 0))
    return order


def consistent(pairs, answers, labels):
    meanings = [labels.meanings[answer] if answer >= 0 else None for answer in answers]
    return point_order(pairs, meanings).diagonal().max() < 2


def some_pairs(events, random, share=0.8, reach=None):
    """Each pair at most once, in either direction and in no order."""
    pairs = np.array([(i, j) for i, j in combinations(range(events), 2) if j - i <= (reach or events)])
    return random.permuted(random.permutation(pairs)[: max(1, round(share * len(pairs)))], axis=1)
