"""A timeline on which some consistent relations hold."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gdllm_core.decoding.intervals import Pairs, Timeline
from gdllm_core.decoding.order import links


def witness(events: int, pairs: Pairs, meanings: Sequence[str]) -> Timeline:
    """Each point lies midway between the earliest and the latest rank that it could have."""
    edges = [(2 * event, 2 * event + 1) for event in range(events)]
    for (source, target), meaning in zip(pairs.tolist(), meanings, strict=True):
        edges += links(source, target, meaning)
    graph = coo_array((np.ones(len(edges)), np.transpose(edges)), shape=(2 * events, 2 * events))
    count, moments = connected_components(graph, connection="strong")  # the points that coincide
    steps = moments[edges]
    steps = steps[steps[:, 0] != steps[:, 1]]
    times: Timeline = (_depths(count, steps) - _depths(count, steps[:, ::-1]))[moments].reshape(events, 2)
    return times


def _depths(count: int, steps: NDArray[np.int32]) -> NDArray[np.float64]:
    """The length of the longest path to each node."""
    earlier: dict[int, list[int]] = {node: [] for node in range(count)}
    for first, second in steps.tolist():
        earlier[second].append(first)
    depths = [0.0] * count
    for node in TopologicalSorter(earlier).static_order():
        depths[node] = max((depths[other] + 1 for other in earlier[node]), default=0.0)
    return np.array(depths)
