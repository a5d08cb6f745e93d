"""What the rest of a document says about each pair: its paths i→k→j, and its events' other relations."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from gdllm_core.graph.event_graph import EventGraph

CHUNK_PAIRS = 4096
# Distances of more events all look alike.
FARTHEST = 64


class Paths(NamedTuple):
    """P pairs (i, j) over L labels, each with K places for a path."""

    own: Tensor  # [P, L], p_ij
    first: Tensor  # [P, K, L], p_ik
    second: Tensor  # [P, K, L], p_kj
    present: Tensor  # [P, K], whether the place holds a path
    ends: Tensor  # [P, 2 L], the mean of p_ik and of p_kj over the other scored pairs of i and of j
    distance: Tensor  # [P, 1], on a log scale

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(torch.cat, zip(*parts, strict=True)))

    def select(self, rows: Tensor) -> Self:
        return type(self)(*(field[rows] for field in self))


def find_paths(graph: EventGraph, places: int) -> Iterator[Paths]:
    """The pairs of one document with scored edges, a chunk at a time. Time grows as pairs times `places`.

    The candidates for k are the neighbours of whichever event has fewer, thinned evenly if they exceed `places`.
    """
    count, edges = len(graph.nodes), graph.edge_probabilities
    ends, starts = graph.edges
    cells = starts * count + ends  # ascending
    degrees = torch.bincount(starts, minlength=count)
    offsets = degrees.cumsum(0) - degrees
    # The document's mean stands in for the pair itself, so that an event with no other pair has a mean too.
    typical = graph.pair_probabilities.mean(0).repeat(count, 1)
    outgoing, incoming = typical.index_add(0, starts, edges), typical.index_add(0, ends, edges)

    def edge(source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        cell = source * count + target
        index = torch.searchsorted(cells, cell).clamp(max=len(cells) - 1)
        return edges[index], cells[index] == cell

    place = torch.arange(places)
    for (i, j), own in zip(graph.pairs.split(CHUNK_PAIRS, 1), graph.pair_probabilities.split(CHUNK_PAIRS), strict=True):
        fewer = torch.where(degrees[i] <= degrees[j], i, j)
        degree = degrees[fewer, None]
        ranks = place * degree.clamp(min=places) // places
        k = ends[offsets[fewer, None] + ranks.minimum(degree - 1)]
        (first, has_first), (second, has_second), (direct, _) = edge(i[:, None], k), edge(k, j[:, None]), edge(i, j)
        means = [(outgoing[i] - direct) / degrees[i, None], (incoming[j] - direct) / degrees[j, None]]
        distance = (i - j).abs().clamp(1, FARTHEST).log()[:, None]
        yield Paths(own, first, second, has_first & has_second & (ranks < degree), torch.cat(means, dim=1), distance)
