"""Where a running stage reports: curves and checkpoints to MLflow, progress to whoever is watching."""

import time
from collections.abc import Mapping
from pathlib import Path

from mlflow.entities import Metric

from gdllm_core.monitor import Monitor
from gdllm_tasks.checkpoints import Checkpoints
from gdllm_tasks.runs import OpenRun, points

FLUSH_SECONDS = 5


class RunMonitor(Monitor):
    def __init__(self, run: OpenRun, checkpoints: Checkpoints, display: Monitor) -> None:
        self.checkpoints = checkpoints
        self._run = run
        self._display = display
        self._points: list[Metric] = []
        self._flushed = time.monotonic()

    def progress(self, activity: str, done: int, total: int) -> None:
        self._display.progress(activity, done, total)

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        self._points += points(values, step)
        if time.monotonic() - self._flushed > FLUSH_SECONDS:
            self.flush()

    def checkpoint(self, file: Path) -> None:
        self.flush()
        self.checkpoints.save(file)

    def flush(self) -> None:
        self._run.store.client.log_batch(self._run.id, metrics=self._points)
        self._points, self._flushed = [], time.monotonic()
