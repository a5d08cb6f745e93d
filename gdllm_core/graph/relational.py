"""The relational graph: path attention, fitted on documents that the language model was not trained on."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import nn

from gdllm_core.graph.event_graph import GraphBuilder
from gdllm_core.graph.networks import load_weights, one_thread, save_weights
from gdllm_core.graph.path_attention import PathAttention
from gdllm_core.graph.paths import Paths, find_paths
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.labels import LabelSet
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import Probabilities
from gdllm_core.storage import read_json, write_json

FOLDS = 5
# A few hundred weights gain nothing from more.
MOST_PAIRS = 20_000


class RelationalModel:
    """One network fitted on all of dev, and one without each fold of it.

    A dev document is answered by the network that never saw its labels, so every dev score is a held-out one.
    """

    def __init__(self, labels: LabelSet, settings: GraphSettings, folds: Mapping[str, int]) -> None:
        self.labels, self.settings = labels, settings.resolved()
        self.folds = dict(folds)  # by the fingerprint of a document's text
        self.networks = [PathAttention(len(labels)) for _ in range(len(set(folds.values())) + 1)]
        self._builder = GraphBuilder(labels, (), settings.model_copy(update={"edges": "scored"}))

    @classmethod
    def fit(cls, dev: ScoredPairs, settings: GraphSettings, seed: int, monitor: Monitor) -> Self:
        sizes: Counter[str] = Counter()
        for document, probabilities in dev.by_document():
            sizes[document.fingerprint()] += len(probabilities)
        model = cls(dev.labels, settings, {text: i % FOLDS for i, (text, _) in enumerate(sizes.most_common())})

        chosen = torch.from_numpy(np.random.default_rng(seed).permutation(sizes.total()) < MOST_PAIRS)
        parts, owners, start = [], [], 0
        with one_thread():
            for fold, chunk in model._paths(dev):
                parts.append(chunk.select(chosen[start : start + len(chunk.own)]))
                owners += [fold] * len(parts[-1].own)
                start += len(chunk.own)
            paths, gold = Paths.join(parts), torch.from_numpy(dev.gold())[chosen]
            for fold, network in enumerate(model.networks):
                others = torch.tensor(owners) != fold
                network.fit(paths.select(others), gold[others], settings.prior)
                monitor.progress("Training the graph", fold + 1, len(model.networks))
        return model

    def refine(self, pairs: ScoredPairs) -> Probabilities:
        with torch.no_grad(), one_thread():
            logits = [self.networks[fold](paths) for fold, paths in self._paths(pairs)]
            return torch.cat([torch.empty(0, len(self.labels)), *logits]).softmax(dim=1).numpy()

    def save(self, folder: Path) -> None:
        write_json(folder / "network.json", {"settings": self.settings.model_dump(), "folds": self.folds})
        save_weights(nn.ModuleList(self.networks), folder)

    @classmethod
    def load(cls, folder: Path, labels: LabelSet) -> Self:
        stored = read_json(folder / "network.json")
        model = cls(labels, GraphSettings.model_validate(stored["settings"]), stored["folds"])
        load_weights(nn.ModuleList(model.networks), folder)
        return model

    def _paths(self, pairs: ScoredPairs) -> Iterator[tuple[int, Paths]]:
        """Each chunk of rows, after the index of the network that answers it."""
        for document, probabilities in pairs.by_document():
            fold = self.folds.get(document.fingerprint(), -1)
            for paths in find_paths(self._builder.build(document, probabilities), self.settings.paths):
                yield fold, paths
