"""A document as a graph: events are the nodes, and the language model's probabilities lie on the edges."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gdllm_core.documents import Document
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Probabilities

ORDER_FEATURES = 2
MAX_TYPES = 64
BATCH_EDGES = 100_000

ScoredDocument = tuple[Document, Probabilities]


@dataclass(frozen=True, slots=True)
class EventGraph:
    """One document, or several side by side."""

    nodes: Tensor  # [events, ORDER_FEATURES + types]
    edges: Tensor  # [2, edges]: the sender j over the receiver i, as PyG has them
    edge_probabilities: Tensor  # [edges, labels]: p_ij
    pairs: Tensor  # [2, pairs]: source over target
    pair_probabilities: Tensor  # [pairs, labels]
    complete_sizes: tuple[int, ...]  # each document's events if all have every edge, in order of (i, j); else empty

    @classmethod
    def join(cls, graphs: Sequence[Self]) -> Self:
        offsets = np.cumsum([0, *(len(graph.nodes) for graph in graphs[:-1])]).tolist()
        complete = all(graph.complete_sizes for graph in graphs)
        return cls(
            torch.cat([graph.nodes for graph in graphs]),
            torch.cat([graph.edges + offset for graph, offset in zip(graphs, offsets, strict=True)], dim=1),
            torch.cat([graph.edge_probabilities for graph in graphs]),
            torch.cat([graph.pairs + offset for graph, offset in zip(graphs, offsets, strict=True)], dim=1),
            torch.cat([graph.pair_probabilities for graph in graphs]),
            tuple(size for graph in graphs for size in graph.complete_sizes) if complete else (),
        )


def event_types(documents: Iterable[Document]) -> tuple[str, ...]:
    """The commonest types. Capped, because a corpus may use the field for free text."""
    counts = Counter(event.type for document in documents for event in document.events if event.type)
    return tuple(sorted(name for name, _ in counts.most_common(MAX_TYPES)))


class GraphBuilder:
    def __init__(self, labels: LabelSet, types: Sequence[str], settings: GraphSettings) -> None:
        self.settings = settings
        self.type_columns: dict[str | None, int] = {name: ORDER_FEATURES + i for i, name in enumerate(types)}
        self.node_features = ORDER_FEATURES + len(types)
        self.uniform = np.full(len(labels), 1 / len(labels), dtype=np.float32)
        # p_ji = p_ij @ reversal. A label with no inverse says nothing about the reverse pair.
        one_hot = np.eye(len(labels), dtype=np.float32)
        self.reversal = np.stack([self.uniform if i is None else one_hot[i] for i in labels.inverses])

    def build(self, document: Document, probabilities: Probabilities) -> EventGraph:
        count, probabilities = len(document.events), self._evidence(probabilities)
        pairs = np.array(document.pairs(), dtype=np.int64).reshape(-1, 2).T
        cells, features = self._scored_edges(pairs, probabilities, count)
        complete = count > 1 and self.settings.joins_all(count)
        if complete:
            grid = np.tile(self.uniform, (count * count, 1))
            grid[cells] = features
            cells = np.flatnonzero(~np.eye(count, dtype=bool))
            features = grid[cells]
        return EventGraph(
            nodes=torch.tensor(self._nodes(document)),
            edges=torch.tensor(np.stack([cells % count, cells // count])),
            edge_probabilities=torch.tensor(features, dtype=torch.float32),
            pairs=torch.tensor(pairs),
            pair_probabilities=torch.tensor(probabilities, dtype=torch.float32),
            complete_sizes=(count,) if complete else (),
        )

    def batches(self, documents: Iterable[ScoredDocument], pairs: int) -> Iterator[EventGraph]:
        """Whole documents in their order, joined until they hold `pairs` pairs or enough edges to bound memory."""
        graphs: list[EventGraph] = []
        held_pairs = held_edges = 0
        for document, probabilities in documents:
            graphs.append(self.build(document, probabilities))
            held_pairs += len(probabilities)
            held_edges += graphs[-1].edges.shape[1]
            if held_pairs >= pairs or held_edges >= BATCH_EDGES:
                yield EventGraph.join(graphs)
                graphs, held_pairs, held_edges = [], 0, 0
        if graphs:
            yield EventGraph.join(graphs)

    def _evidence(self, probabilities: Probabilities) -> Probabilities:
        """What the graph is told of the language model's answers. The paper's ablations tell it less."""
        if self.settings.evidence == "hard":
            return np.asarray(np.eye(len(self.uniform), dtype=np.float32)[probabilities.argmax(axis=1)])
        return probabilities if self.settings.evidence == "soft" else np.tile(self.uniform, (len(probabilities), 1))

    def _nodes(self, document: Document) -> NDArray[np.float32]:
        order = np.arange(len(document.events))
        nodes = np.zeros((len(order), self.node_features), dtype=np.float32)
        nodes[:, 0] = order / max(len(order) - 1, 1)
        nodes[:, 1] = 1 / (1 + order)
        for i, event in enumerate(document.events):
            if event.type in self.type_columns:
                nodes[i, self.type_columns[event.type]] = 1
        return nodes

    def _scored_edges(
        self, pairs: NDArray[np.int64], probabilities: Probabilities, count: int
    ) -> tuple[NDArray[np.int64], Probabilities]:
        """The cells i * count + j that have a score, and their p_ij."""
        sources, targets = pairs
        # np.unique keeps first occurrences, so a direction's own score wins over the inverse of the other's.
        both_ways = np.concatenate([sources * count + targets, targets * count + sources])
        cells, first = np.unique(both_ways, return_index=True)
        return cells, np.concatenate([probabilities, probabilities @ self.reversal])[first]
