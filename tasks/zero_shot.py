"""A prompted model's probabilities and the test labels → its predictions, and Zero-GDLLM's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class ZeroShot(Stage):
    name = "zero_shot"

    def parameters(self) -> Mapping[str, Any]:
        return {}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.zero_shot.answers import write_predictions

        write_predictions(read_dataset(inputs["dataset"], inputs["answers"]), inputs["probabilities"], out)
