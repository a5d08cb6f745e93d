"""A graph network with all that it needs to run on documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from gdllm_core.errors import InputError
from gdllm_core.graph.event_graph import EventGraph, GraphBuilder
from gdllm_core.graph.gat import Gat
from gdllm_core.graph.gcn import Gcn
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Probabilities
from gdllm_core.storage import read_json, write_json

NETWORKS: dict[str, Callable[[int, int, GraphSettings], nn.Module]] = {"paper": Gat, "gcn": Gcn}
SCORING_PAIRS = 4096


@contextmanager
def one_thread() -> Iterator[None]:
    """The tensors are small, and one thread sums in the same order however many cores there are."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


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

    def save(self, folder: Path) -> None:
        write_json(folder / "network.json", {"settings": self.settings.model_dump(), "types": self.types})
        (folder / "network.safetensors").write_bytes(save(self.network.state_dict()))

    @classmethod
    def load(cls, folder: Path, labels: LabelSet) -> Self:
        stored = read_json(folder / "network.json")
        model = cls(labels, stored["types"], GraphSettings.model_validate(stored["settings"]))
        weights = folder / "network.safetensors"
        try:
            model.network.load_state_dict(load_file(weights))
        except (OSError, RuntimeError, SafetensorError) as error:
            raise InputError(f"{weights} is missing or damaged. Copy the whole model folder again. {error}") from error
        return model
