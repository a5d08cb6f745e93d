"""The two ends of a batch of predictions: its model going in, and its timelines coming out."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import fsspec

from gdllm_core.labels import LabelSet
from gdllm_core.language.hub import Backbone
from gdllm_core.model import TrainedModel
from gdllm_core.storage import read_json
from gdllm_core.timelines.timeline import Timeline
from gdllm_core.timelines.writers import WRITERS
from gdllm_tasks.artifacts import Artifact, digest_of
from gdllm_tasks.model_folder import model_folder
from gdllm_tasks.pipeline import Artifacts
from gdllm_tasks.runs import OpenRun

log = logging.getLogger(__name__)

LOGGED_FAILURES = 20


def pin_model(row: OpenRun, model: str) -> tuple[Artifact, Backbone, LabelSet]:
    """A copy under the run, so that every shard gets the same model even if its alias moves."""
    with model_folder(model) as given:
        folder = TrainedModel.locate(given)
        row.store.client.log_artifacts(row.id, str(folder), "model")
        language = read_json(folder / "language" / "language.json")
        artifact = Artifact(run_id=row.id, path="model", digest=digest_of(folder))
    return artifact, Backbone.model_validate(language["backbone"]), LabelSet.load(language)


def gather(row: OpenRun, sharded: Artifacts, shards: Sequence[Artifacts], labels: LabelSet, form: str) -> Path:
    """The shards' timelines as one file, in the order of the input. It and the list of failures become artifacts."""
    counts = dict.fromkeys(("documents", "events", "links"), 0)

    def timelines() -> Iterator[Timeline]:
        for shard in shards:
            with shard["timelines.jsonl"].fetch(row.store, row.scratch / "shard").open("rb") as lines:
                for line in lines:
                    yield (timeline := Timeline.from_dict(json.loads(line), labels))
                    for name, count in zip(counts, (1, len(timeline.events), len(timeline.relations)), strict=True):
                        counts[name] += count

    folder = row.scratch / "outputs"
    folder.mkdir()
    with (result := folder / f"timelines.{form}").open("wb") as file:
        WRITERS[form](timelines(), file)
    reports = (read_json(made["failures.json"].fetch(row.store, row.scratch)) for made in (sharded, *shards))
    failures = [failure for report in reports for failure in report["failures"]]
    (folder / "failures.txt").write_text("".join(f"{failure}\n" for failure in failures), "utf-8", "replace")
    for failure in failures[:LOGGED_FAILURES]:
        log.warning("Left out. %s", failure)
    row.store.client.log_artifacts(row.id, str(folder))
    row.log_metrics({**counts, "failures": len(failures)})
    log.info("%d timelines and %d failures, in MLflow run %s.", counts["documents"], len(failures), row.id)
    return result


def copy_out(result: Path, out: str) -> None:
    with result.open("rb") as source, fsspec.open(out, "wb", expand=False) as target:
        shutil.copyfileobj(source, target)
