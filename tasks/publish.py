"""The end of a pipeline run: its five outputs, its headline metrics and its model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdllm_core.evaluation.report import scored_splits, write_report
from gdllm_core.evaluation.seen import SEEN_TEXTS
from gdllm_core.settings import flatten
from gdllm_core.storage import read_json, write_json
from gdllm_tasks.artifacts import Artifact, digest_of
from gdllm_tasks.mlflow_model import write_mlflow_files
from gdllm_tasks.pipeline import Pipeline
from gdllm_tasks.registry import Candidate, register_model
from gdllm_tasks.runs import OpenRun

BASELINES = ("language_model", "majority")


@dataclass(frozen=True, slots=True)
class Results:
    metrics: dict[str, Any]
    folder: Path  # the outputs, until the pipeline run closes


def publish(pipeline: Pipeline, artifacts: Mapping[str, Artifact]) -> Results:
    row, settings = pipeline.row, pipeline.request.settings.model_dump()
    folder = row.scratch / "outputs"
    for name in ("probabilities.parquet", "predictions.parquet"):
        artifacts[name].fetch(row.store, folder)
    for name in ("language", "events", "graph", SEEN_TEXTS):
        artifacts[name].fetch(row.store, folder / "model")
    write_json(folder / "model" / "settings.json", settings)

    metrics: dict[str, Any] = read_json(artifacts["scores.json"].fetch(row.store, row.scratch)) | {
        "seconds": {name: stage.seconds for name, stage in pipeline.stages.items()},
        "reused": [name for name, stage in pipeline.stages.items() if stage.reused],
        "mlflow_run_id": row.id,
    }
    write_json(folder / "metrics.json", metrics)
    write_report(metrics, flatten(settings), folder / "report.html")
    row.store.client.log_artifacts(row.id, str(folder))
    write_mlflow_files(row.scratch / "mlflow", row.id)
    row.store.client.log_artifacts(row.id, str(row.scratch / "mlflow"), "model")
    _log_scores(row, metrics)
    row.set_tags({"mlflow.note.content": _stage_links(pipeline), "gdllm.graph_used": metrics["graph"]["used"]})

    corpus = read_json(artifacts["corpus.json"].fetch(row.store, row.scratch))
    model = Candidate(digest_of(folder / "model"), corpus["dev_digest"], metrics["dev"]["micro_f1"])
    register_model(row, corpus["name"], model)
    return Results(metrics, folder)


def _log_scores(row: OpenRun, metrics: Mapping[str, Any]) -> None:
    headline = {f"seconds_{stage}": seconds for stage, seconds in metrics["seconds"].items()}
    for split in scored_splits(metrics):
        scores = metrics[split]
        headline |= {f"{split}_{name}": value for name, value in scores.items() if isinstance(value, int | float)}
        headline |= {f"{split}_micro_f1_{base}": metrics[base][split]["micro_f1"] for base in BASELINES}
        headline[f"{split}_micro_f1_before_decoding"] = scores["before_decoding"]["micro_f1"]
        headline[f"{split}_contradictions_before_decoding"] = scores["before_decoding"]["contradictions"]
        if raw := metrics["raw_text"][split]:
            headline |= {f"{split}_event_f1": raw["events"]["f1"], f"{split}_end_to_end_f1": raw["links"]["f1"]}
        for distance, bucket in enumerate(scores["by_distance"]):
            if bucket["micro_f1"] is not None:
                row.log_metrics({f"{split}_micro_f1_by_distance": bucket["micro_f1"]}, step=distance)
    row.log_metrics(headline)


def _stage_links(pipeline: Pipeline) -> str:
    """Markdown, which MLflow shows as the run's description."""
    runs = f"#/experiments/{pipeline.row.store.experiment_id}/runs"
    return " → ".join(
        f"[{name}]({runs}/{stage.run_id})" + (" (reused)" if stage.reused else "")
        for name, stage in pipeline.stages.items()
    )
