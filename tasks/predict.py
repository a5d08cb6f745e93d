"""A model and one shard of documents → their timelines."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.stored import read_written
from gdllm_core.storage import write_json
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Predict(Stage):
    name = "predict"
    needs_gpu = True

    def parameters(self) -> Mapping[str, Any]:
        return {"precision": self.settings.hardware.precision}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.extractor import Extractor
        from gdllm_core.timelines.writers import WRITERS

        failures: list[Exception] = []
        extractor = Extractor.load(inputs["model"], self.settings.hardware)
        with (out / "timelines.jsonl").open("wb") as file:
            WRITERS["jsonl"](extractor.stream(read_written(inputs["shard"]), failures.append, monitor), file)
        write_json(out / "failures.json", {"failures": list(map(str, failures))})
