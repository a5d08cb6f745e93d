"""The tuned language model → its probabilities for every pair, and an event tagger on top of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Export(Stage):
    name = "export"
    needs_gpu = True

    def parameters(self) -> Mapping[str, Any]:
        return {"backbone.fingerprint": self.job.backbone.fingerprint, "precision": self.settings.hardware.precision}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.language.export import export_probabilities

        corpus, table = read_dataset(inputs["dataset"]), out / "probabilities.parquet"
        export_probabilities(corpus, inputs["language"], self.settings.hardware, table, monitor, events=True)
