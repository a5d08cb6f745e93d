"""Probabilities, the graph model and the test labels → predictions, scores, and hashes of the training texts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_dataset
from gdllm_core.evaluation.seen import SEEN_TEXTS, SeenTexts
from gdllm_core.storage import write_json
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Evaluate(Stage):
    name = "evaluate"

    def parameters(self) -> Mapping[str, Any]:
        return {}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.evaluation.results import evaluate

        corpus = read_dataset(inputs["dataset"], inputs["answers"])
        write_json(out / "scores.json", evaluate(corpus, inputs["probabilities"], inputs["graph"], out))
        SeenTexts.of(corpus.documents).save(out / SEEN_TEXTS)
