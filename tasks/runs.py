"""An open MLflow run, with a scratch folder whose lock shows that its process is alive."""

import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from gdllm_core.home import home
from gdllm_tasks.failures import redact
from gdllm_tasks.store import Store

PARENT = "mlflow.parentRunId"
FLOW_RUN = "gdllm.flow_run"
SCRATCH = "gdllm.scratch"


@dataclass(frozen=True, slots=True)
class OpenRun:
    store: Store
    id: str
    scratch: Path

    def log_params(self, values: Mapping[str, object]) -> None:
        self.store.client.log_batch(self.id, params=[Param(name, str(value)) for name, value in values.items()])

    def log_metrics(self, values: Mapping[str, float], step: int = 0) -> None:
        self.store.client.log_batch(self.id, metrics=points(values, step))

    def set_tags(self, values: Mapping[str, str]) -> None:
        self.store.client.log_batch(self.id, tags=[RunTag(name, value) for name, value in values.items()])


def points(values: Mapping[str, float], step: int) -> list[Metric]:
    return [Metric(name, value, int(1000 * time.time()), step) for name, value in values.items()]


@contextmanager
def open_run(store: Store, name: str, tags: Mapping[str, str], reopen: str | None = None) -> Iterator[OpenRun]:
    """A new run, or the run `reopen`. It ends FINISHED, FAILED on an error, or KILLED on an interrupt."""
    with scratch_folder(store) as scratch:
        tags = {**tags, SCRATCH: scratch.name}
        run_id = reopen or store.client.create_run(store.experiment_id, tags=tags, run_name=name).info.run_id
        run = OpenRun(store, run_id, scratch)
        try:
            if reopen:
                run.set_tags(tags)
                store.client.update_run(run_id, "RUNNING")
            yield run
        except BaseException as error:
            # When the store is what failed, the first error is the one to report.
            with suppress(MlflowException):
                store.client.set_terminated(run_id, "FAILED" if isinstance(error, Exception) else "KILLED")
                run.set_tags({"gdllm.error": redact(str(error) or type(error).__name__)[:2000]})
            raise
        store.client.set_terminated(run_id)


@contextmanager
def scratch_folder(store: Store) -> Iterator[Path]:
    """An empty folder in GDLLM_HOME. Taking one clears away the folders and open runs of processes that were killed."""
    root = home() / "scratch"
    folder = root / uuid.uuid4().hex
    root.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        with FileLock(root / "lock"):
            _clear_abandoned(store, root)
            folder.mkdir()
            held.enter_context(FileLock(folder / "lock"))
        try:
            yield folder
        finally:
            # Left in place if the store is out of reach, so that a later process closes the run.
            with suppress(MlflowException):
                _clear(store, folder)


def _clear_abandoned(store: Store, root: Path) -> None:
    for folder in filter(Path.is_dir, root.iterdir()):
        with suppress(Timeout, FileNotFoundError), FileLock(folder / "lock", timeout=0):
            _clear(store, folder)


def _clear(store: Store, folder: Path) -> None:
    store.close({SCRATCH: folder.name})
    shutil.rmtree(folder, ignore_errors=True)
