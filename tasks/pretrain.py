"""Auxiliary corpora → an adapter and a head for the fine-tune to start from."""

from collections.abc import Mapping
from pathlib import Path

from gdllm_core.corpora.dataset import read_corpora
from gdllm_tasks.finetune import Finetune
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Job


class Pretrain(Finetune):
    """It never sees the target corpus, so targets that leave the same auxiliary texts share it."""

    name = "pretrain"

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        recipe = job.settings.finetune.model_copy(update={"epochs": None})  # That number is meant for the target.
        self.settings = job.settings.model_copy(update={"finetune": recipe})

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.language.training import pretrain

        corpora, resume = read_corpora(inputs["earlier"]), monitor.checkpoints.latest()
        pretrain(corpora, self.job.backbone, self.settings, out / "pretrained", monitor, resume)
