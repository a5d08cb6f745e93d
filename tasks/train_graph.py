"""The language model's probabilities → a graph model that refines them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class TrainGraph(Stage):
    name = "train_graph"

    def parameters(self) -> Mapping[str, Any]:
        return self.settings.model_dump(include={"graph", "seed"})

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.graph.training import train_graph

        corpus = read_dataset(inputs["dataset"])
        train_graph(corpus, inputs["probabilities"], self.settings.graph, self.settings.seed, out / "graph", monitor)
