"""Having a worker run a job, through crashes, retries and cancellation."""

import logging
from contextlib import nullcontext
from itertools import count
from threading import Semaphore
from typing import Any, cast
from uuid import UUID

from prefect import State, get_client
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from prefect.runtime import flow_run
from prefect.states import Cancelling

from gdllm_core.errors import InputError
from gdllm_flows.states import is_bad_input, raise_failure
from gdllm_tasks.artifacts import digest_of_value
from gdllm_tasks.execution import STAGES
from gdllm_tasks.runs import FLOW_RUN
from gdllm_tasks.site import Site, pause
from gdllm_tasks.stage import Job
from gdllm_tasks.store import Store

log = logging.getLogger(__name__)

STAGE_FLOW = "gdllm-stage"
ATTEMPTS = 3
POLL_SECONDS = 1


def on_pools(parallel: int = 1) -> Site:
    """The current flow run's site. The GPU pool has its own limit, and the CPU pool runs `parallel` stages at once."""
    if parallel < 1:
        raise InputError("parallel must be at least 1.")
    store, slots = Store(), Semaphore(parallel)

    def launch(job: Job) -> None:
        with nullcontext() if STAGES[job.stage].needs_gpu else slots:
            pause(0)
            dispatch(job, store)

    return Site(store, launch, flow_run.id, parallel)


def dispatch(job: Job, store: Store) -> None:
    """Runs the job's deployment until it completes. Bad input and a cancelled stage are not tried again."""
    failures = 0
    for attempt in count():
        child = _start_or_attach(job, attempt)
        if child.state and child.state.is_final() and not child.state.is_completed():
            continue  # It failed before this flow run was retried.
        state = _wait(child.id)
        store.close({FLOW_RUN: str(child.id)})
        failures += 1
        if state.is_completed() or state.is_cancelled() or is_bad_input(state) or failures == ATTEMPTS:
            return raise_failure(state, prefix=f"{job.name}: ")
        log.warning("%s will be tried again. It ended %s: %s", job.name, state.name, state.message)


def _start_or_attach(job: Job, attempt: int) -> FlowRun:
    """A retried parent asks with the same key, and so gets the run it started before rather than a second one."""
    parameters = {"job": job.model_dump(mode="json")}
    processes = job.settings.hardware.processes
    child = run_deployment(
        f"{STAGE_FLOW}/{job.stage}",
        parameters=parameters,
        # Only the templates of pools with GPUs have this variable. The others ignore it.
        job_variables={"gpus": processes} if processes > 1 else None,
        flow_run_name=f"{job.name}-{flow_run.name}",
        idempotency_key=digest_of_value((flow_run.id, parameters, attempt)),
        timeout=0,
    )
    return cast(FlowRun, child)


def _wait(child: UUID) -> State[Any]:
    with get_client(sync_client=True) as client:
        try:
            while not ((state := client.read_flow_run(child).state) and state.is_final()):
                pause(POLL_SECONDS)
        except BaseException:
            # After a crash the stage goes on, for a retry to attach to. Only cancelling stops it.
            own = client.read_flow_run(UUID(flow_run.id)).state
            if own and (own.is_cancelling() or own.is_cancelled()):
                client.set_flow_run_state(child, Cancelling(message="The pipeline run was cancelled."))
            raise
    return state
