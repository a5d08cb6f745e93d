"""Test documents → a hosted model's answers for their pairs. No other stage sends text anywhere."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_core.zero_shot.settings import Endpoint
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Ask(Stage):
    name = "ask"

    def parameters(self) -> Mapping[str, Any]:
        return self.job.options

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.zero_shot.endpoint import ask_endpoint

        corpus, endpoint = read_dataset(inputs["dataset"]), Endpoint(**self.job.options)
        ask_endpoint(corpus, endpoint, out / "probabilities.parquet", monitor, monitor.checkpoints.latest())
