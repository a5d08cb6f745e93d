"""The language model's probabilities → a graph model that refines them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_core.storage import write_json
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class TrainGraph(Stage):
    name = "train_graph"

    def parameters(self) -> Mapping[str, Any]:
        return self.settings.model_dump(include={"graph", "seed"})

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.graph.training import train_graph

        corpus, settings = read_dataset(inputs["dataset"]), self.settings
        score = train_graph(corpus, inputs["probabilities"], settings.graph, settings.seed, out / "graph", monitor)
        write_json(out / "dev.json", {"micro_f1": score})
