"""The Prefect flows that deployments point at."""

import logging
import shlex
import time
from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from gdllm_core.monitor import Monitor
from gdllm_core.settings import DEFAULT_PRESET, parse_overrides, resolve_settings
from gdllm_flows.abandoned import close_abandoned_runs
from gdllm_flows.dispatch import STAGE_FLOW, on_pools
from gdllm_flows.full import full
from gdllm_flows.states import reporting_failure
from gdllm_tasks import LOGGERS
from gdllm_tasks.execution import execute
from gdllm_tasks.pipeline import Request, open_pipeline
from gdllm_tasks.runs import FLOW_RUN
from gdllm_tasks.stage import Job
from gdllm_tasks.store import Store

log = logging.getLogger(__name__)

Overrides = dict[str, Any] | list[str] | str | None

# Prefect sends these loggers' records to its server, but leaves them at the level of a warning.
for package in LOGGERS:
    logging.getLogger(package).setLevel(logging.INFO)


@flow(name="gdllm", persist_result=False)
@reporting_failure
def full_on_pools(
    preset: str = DEFAULT_PRESET,
    corpus: str | None = None,
    model: str | None = None,
    encoding: str | None = None,
    graph: str | None = None,
    seed: int | None = None,
    overrides: Overrides = None,
    force: bool = False,
) -> None:
    """Train and evaluate, with each stage as its own run on the CPU or the GPU pool.

    Args:
        preset: The settings to start from. The other parameters change them.
        corpus: A corpus's name, or a path or URI that the CPU pool's workers can reach.
        model: A Hugging Face name, or a folder on the orchestrator's and the GPU pool's workers.
        encoding: one-pass or marked.
        graph: The graph model.
        seed: The random seed.
        overrides: Any other settings, as {"finetune.epochs": 3} or as finetune.epochs=3.
        force: Redo the stages that have finished before.
    """
    flags = {"corpus": corpus, "model": model, "encoding": encoding, "graph": graph, "seed": seed}
    request = Request(resolve_settings(preset, flags, as_layer(overrides)), preset, force)
    with open_pipeline(request, on_pools()) as pipeline:
        scores = full(pipeline).metrics["test"]
        outcome = f"Test micro-F1 {100 * scores['micro_f1']:.1f}" if scores else "Test predictions"
        log.info("%s, in MLflow run %s.", outcome, pipeline.row.id)


@flow(name=STAGE_FLOW, persist_result=False)
@reporting_failure
def stage(job: Job) -> None:
    """One stage of a pipeline run. Started by gdllm/full, not by hand."""
    execute(job, Store(), _ProgressLog(), {FLOW_RUN: flow_run.id})


@flow(name="gdllm-tidy", persist_result=False)
@reporting_failure
def tidy() -> None:
    """End the MLflow runs that a crashed or cancelled flow run left open."""
    close_abandoned_runs(Store())


def as_layer(overrides: Overrides) -> dict[str, Any]:
    if isinstance(overrides, str):
        overrides = shlex.split(overrides)
    return overrides if isinstance(overrides, dict) else parse_overrides(overrides or ())


class _ProgressLog(Monitor):
    EVERY_SECONDS = 30

    def __init__(self) -> None:
        self._due = time.monotonic()

    def progress(self, activity: str, done: int, total: int) -> None:
        if time.monotonic() >= self._due:
            log.info("%s: %d of %d", activity, done, total)
            self._due = time.monotonic() + self.EVERY_SECONDS
