"""The ablations' graph models → their test pairs as points in a plane."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_core.experiments.variants import ABLATIONS
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Project(Stage):
    name = "project"

    def parameters(self) -> Mapping[str, Any]:
        return {}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.experiments.projection import project

        corpus = read_dataset(inputs["dataset"], inputs["answers"])
        project(corpus, inputs["probabilities"], {name: inputs[name] for name in ABLATIONS}, out / "points.parquet")
