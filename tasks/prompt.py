"""Test documents → an untuned local model's probabilities for their pairs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Prompt(Stage):
    name = "prompt"
    needs_gpu = True

    def parameters(self) -> Mapping[str, Any]:
        return {"backbone.fingerprint": self.job.backbone.fingerprint, "precision": self.settings.hardware.precision}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.zero_shot.likelihood import prompt_model

        corpus = read_dataset(inputs["dataset"])
        prompt_model(corpus, self.job.backbone, self.settings.hardware, out / "probabilities.parquet", monitor)
