"""Probabilities, the graph model and the test labels → predictions, scores, and hashes of the training texts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.corpora.dataset import read_corpora, read_dataset
from gdllm_core.evaluation.seen import SEEN_TEXTS, SeenTexts
from gdllm_core.storage import read_json, write_json
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Evaluate(Stage):
    name = "evaluate"

    def parameters(self) -> Mapping[str, Any]:
        return {}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.evaluation.raw_text import evaluate_raw_text
        from gdllm_core.evaluation.results import evaluate

        corpus = read_dataset(inputs["dataset"], inputs["answers"])
        scores = evaluate(corpus, inputs["probabilities"], inputs["graph"], out)
        if "found" in inputs:
            scores["raw_text"] = evaluate_raw_text(corpus, inputs["found"], inputs["graph"])
        if "auxiliary.json" in inputs:
            scores["notes"] += read_json(inputs["auxiliary.json"])["notes"]
        write_json(out / "scores.json", scores)
        corpora = corpus, *read_corpora(inputs.get("earlier")), *read_corpora(inputs.get("alongside"))
        SeenTexts.of(document for each in corpora for document in each.documents).save(out / SEEN_TEXTS)
