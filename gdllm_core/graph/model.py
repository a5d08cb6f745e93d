"""One of the paper's graph networks, with all that it needs to run on documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

import torch
from torch import nn

from gdllm_core.graph.event_graph import EventGraph, GraphBuilder
from gdllm_core.graph.gat import Gat
from gdllm_core.graph.gcn import Gcn
from gdllm_core.graph.networks import load_weights, one_thread, save_weights
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Probabilities
from gdllm_core.storage import read_json, write_json

NETWORKS: dict[str, Callable[[int, int, GraphSettings], nn.Module]] = {"paper": Gat, "gcn": Gcn}
SCORING_PAIRS = 4096


class GraphModel:
    def __init__(self, labels: LabelSet, types: Sequence[str], settings: GraphSettings, seed: int = 0) -> None:
        self.labels = labels
        self.types = tuple(types)
        self.settings = settings.resolved()
        self.builder = GraphBuilder(labels, types, self.settings)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.network = NETWORKS[self.settings.kind](self.builder.node_features, len(labels), self.settings)

    def graphs(self, pairs: ScoredPairs) -> Iterator[EventGraph]:
        return self.builder.batches(pairs.by_document(), SCORING_PAIRS)

    def score(self, graphs: Iterable[EventGraph]) -> Probabilities:
        """The refined probabilities of the graphs' pairs (equation 7)."""
        with torch.no_grad(), one_thread():
            logits = [torch.empty(0, len(self.labels)), *map(self.network, graphs)]
            return torch.cat(logits).softmax(dim=1).numpy()

    def refine(self, pairs: ScoredPairs) -> Probabilities:
        return self.score(self.graphs(pairs))

    def save(self, folder: Path) -> None:
        write_json(folder / "network.json", {"settings": self.settings.model_dump(), "types": self.types})
        save_weights(self.network, folder)

    @classmethod
    def load(cls, folder: Path, labels: LabelSet) -> Self:
        stored = read_json(folder / "network.json")
        model = cls(labels, stored["types"], GraphSettings.model_validate(stored["settings"]))
        load_weights(model.network, folder)
        return model
