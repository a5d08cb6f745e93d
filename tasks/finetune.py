"""Documents → a LoRA adapter and its heads."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_corpora, read_dataset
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

        corpus, alongside = read_dataset(inputs["dataset"]), read_corpora(inputs.get("alongside"))
        resume, pretrained = monitor.checkpoints.latest(), inputs.get("pretrained")
        finetune(corpus, self.job.backbone, self.settings, out / "language", monitor, resume, alongside, pretrained)
