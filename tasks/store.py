"""The MLflow store: the one that MLFLOW_TRACKING_URI names, or a SQLite file in GDLLM_HOME."""

import os
import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from gdllm_core.errors import InputError
from gdllm_core.home import home

EXPERIMENT = "gdllm"


class Store:
    """An MLflow client and GDLLM's experiment."""

    def __init__(self, uri: str | None = None) -> None:
        self.uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or local_uri()
        self.client = MlflowClient(self.uri)
        self.experiment_id = self._experiment_id()

    def find(self, tags: Mapping[str, str], status: str | None = None) -> list[Run]:
        """The runs with these tags, newest first. The values are ids and digests, never a user's text."""
        if not all(re.fullmatch(r"[\w-]+", value) for value in tags.values()):
            raise InputError(f"Runs cannot be looked up by {dict(tags)}: a value is not an id.")
        conditions = [f"tags.`{name}` = '{value}'" for name, value in tags.items()]
        conditions += [f"attributes.status = '{status}'"] if status else []
        return list(self.client.search_runs([self.experiment_id], " and ".join(conditions)))

    def close(self, tags: Mapping[str, str]) -> None:
        """Ends the runs with these tags that are still open, for a process that can no longer do so itself."""
        for run in self.find(tags, "RUNNING"):
            self.client.set_terminated(run.info.run_id, "KILLED")

    def _experiment_id(self) -> str:
        experiment = self.client.get_experiment_by_name(EXPERIMENT)
        if experiment is None:
            # A server chooses where artifacts go. A bare database would put them in the current folder.
            served = self.uri.startswith(("http", "databricks"))
            try:
                return self.client.create_experiment(EXPERIMENT, None if served else local_artifacts().as_uri())
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":
                    raise
                return self._experiment_id()
        if experiment.lifecycle_stage == "deleted":
            raise InputError(
                f"The MLflow experiment '{EXPERIMENT}' was deleted. Bring it back with "
                f"`mlflow experiments restore -x {experiment.experiment_id}`, or remove it for good with `mlflow gc`."
            )
        return str(experiment.experiment_id)


def local_artifacts() -> Path:
    return home() / "mlflow" / "artifacts"


def local_uri() -> str:
    """The address of GDLLM_HOME's database, which is created if need be."""
    database = home() / "mlflow" / "mlflow.db"
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_suffix(".lock")):
        if not database.exists():
            _create(database)
    return f"sqlite:///{database}"


def _create(database: Path) -> None:
    """MLflow's migrations run in memory: on disk they take seconds longer, and cannot recover from an interruption."""
    memory = "file::memory:?cache=shared"
    draft = database.with_suffix(".draft")
    with closing(sqlite3.connect(memory, uri=True)) as schema:
        MlflowClient(f"sqlite:///{memory}&uri=true")
        draft.unlink(missing_ok=True)
        schema.execute("VACUUM INTO ?", [str(draft)])
    draft.rename(database)
