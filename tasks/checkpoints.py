"""A stage's checkpoints, kept in MLflow so that any worker can resume from them."""

import logging
from collections.abc import Mapping
from itertools import cycle
from pathlib import Path, PurePosixPath

from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from gdllm_tasks.artifacts import Artifact, DamagedArtifactError, digest_of
from gdllm_tasks.failures import redact
from gdllm_tasks.runs import OpenRun

log = logging.getLogger(__name__)

FOLDER = "checkpoints"
LATEST = "gdllm.checkpoint"
PREVIOUS = "gdllm.checkpoint.previous"


class Checkpoints:
    """`attempts` are the tags shared by this run and the runs whose work it may continue."""

    def __init__(self, run: OpenRun, attempts: Mapping[str, str]) -> None:
        self._run = run
        self._attempts = attempts
        self._slots = cycle("ab")  # An upload that is cut short leaves the other slot whole.
        self._tags: dict[str, str] = {}

    def save(self, file: Path) -> None:
        slot = PurePosixPath(FOLDER, next(self._slots))
        self._run.store.client.log_artifact(self._run.id, str(file), str(slot))
        artifact = Artifact(run_id=self._run.id, path=str(slot / file.name), digest=digest_of(file))
        self._tags = {LATEST: artifact.model_dump_json()} | ({PREVIOUS: self._tags[LATEST]} if self._tags else {})
        self._run.set_tags(self._tags)

    def latest(self) -> Path | None:
        """The newest intact checkpoint of an unfinished attempt."""
        stored = (run.data.tags.get(tag) for run in self._holders() for tag in (LATEST, PREVIOUS))
        for artifact in map(Artifact.model_validate_json, filter(None, stored)):
            try:
                file = artifact.fetch(self._run.store, self._run.scratch / "resume")
            except DamagedArtifactError as error:
                log.warning("Passing over a checkpoint. %s", error)
            else:
                log.info("Resuming from the checkpoint of MLflow run %s.", artifact.run_id)
                self._run.set_tags({"gdllm.resumed_from": artifact.run_id})
                return file
        return None

    def discard(self) -> None:
        """Deletes this run's checkpoints and those of attempts that have ended."""
        store = self._run.store
        for run in self._holders():
            if run.info.run_id == self._run.id or run.info.status != "RUNNING":
                store.client.set_tag(run.info.run_id, LATEST, "")
                files = get_artifact_repository(run.info.artifact_uri, tracking_uri=store.uri)
                try:
                    files.delete_artifacts(FOLDER)  # type: ignore[no-untyped-call]
                except (MlflowException, OSError) as error:  # A server may let its users write but not delete.
                    log.warning("Cannot delete the checkpoints of run %s: %s", run.info.run_id, redact(str(error)))

    def _holders(self) -> list[Run]:
        return [run for run in self._run.store.find(self._attempts) if run.data.tags.get(LATEST)]
