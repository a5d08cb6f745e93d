"""Documents → a LoRA adapter and its heads."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Finetune(Stage):
    name = "finetune"
    needs_gpu = True

    def parameters(self) -> Mapping[str, Any]:
        own = self.settings.model_dump(include={"encoding", "seed", "finetune"})
        # The name is here because the adapter records where its base model is.
        backbone = self.job.backbone.model_dump(include={"name", "fingerprint"})
        return {**own, "backbone": backbone, "precision": self.settings.hardware.precision}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.language.training import finetune

        corpus = read_dataset(inputs["dataset"])
        finetune(corpus, self.job.backbone, self.settings, out / "language", monitor, monitor.checkpoints.latest())
