"""The one definition of the pools, the deployments and the automations, for every type of worker."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy, StateType
from prefect.deployments.runner import RunnerDeployment
from prefect.events import AutomationCore, ChangeFlowRunState, DeploymentEventTrigger, EventTrigger, Posture
from prefect.exceptions import ObjectNotFound
from prefect.schedules import Schedule
from prefect.types.entrypoint import EntrypointType

from gdllm_core.errors import InputError
from gdllm_flows.abandoned import TAG
from gdllm_flows.deployed import full_on_pools, stage, tidy
from gdllm_flows.deployed_experiments import compare_on_pools, study_on_pools, tune_on_pools
from gdllm_flows.deployed_predict import predict_on_pools
from gdllm_flows.dispatch import STAGE_FLOW
from gdllm_flows.pools import Pool
from gdllm_flows.workers import TEMPLATES
from gdllm_tasks.execution import STAGES

OUR_RUNS = {"prefect.resource.role": "tag", "prefect.resource.id": f"prefect.tag.{TAG}"}
SCHEDULED = "scheduled"
FLOWS: dict[str, Flow[..., Any]] = {
    "full": full_on_pools,
    "compare": compare_on_pools,
    "study": study_on_pools,
    "tune": tune_on_pools,
    "predict": predict_on_pools,
}

# Nothing else ends a run whose machine has vanished.
LOST_RUNS = AutomationCore(
    name="gdllm-lost-runs",
    trigger=EventTrigger(
        after={"prefect.flow-run.heartbeat"},
        expect={f"prefect.flow-run.{name}" for name in ("heartbeat", "Completed", "Failed", "Cancelled", "Crashed")},
        match_related=OUR_RUNS,
        for_each={"prefect.resource.id"},
        posture=Posture.Proactive,
        within=timedelta(minutes=2),
    ),
    actions=[ChangeFlowRunState(state=StateType.CRASHED, message="Its heartbeats stopped: the worker was lost.")],
)


def deployments(schedule: Schedule | None) -> list[RunnerDeployment]:
    cut_short = DeploymentEventTrigger(
        expect={"prefect.flow-run.Crashed", "prefect.flow-run.Cancelled"}, match_related=OUR_RUNS
    )
    alone = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    return [
        *(_deployment(flow, name, Pool.ORCHESTRATOR, tags=[TAG]) for name, flow in FLOWS.items()),
        # Apart from `full`, so that skipping an overlapping run never cancels one that a person started.
        _deployment(
            full_on_pools, SCHEDULED, Pool.ORCHESTRATOR, tags=[TAG], schedule=schedule, concurrency_limit=alone
        ),
        *(
            _deployment(stage, name, Pool.GPU if kind.needs_gpu else Pool.CPU, tags=[TAG, STAGE_FLOW])
            for name, kind in STAGES.items()
        ),
        _deployment(tidy, "mlflow-runs", Pool.ORCHESTRATOR, triggers=[cut_short]),
    ]


def register(workers: str, job: Mapping[str, str], gpu_limit: int, schedule: Schedule | None) -> None:
    """Makes the Prefect server match this file. Calling it again changes only what differs."""
    if workers not in TEMPLATES:
        raise InputError(f"There is no worker type '{workers}'. Choose one of: {', '.join(TEMPLATES)}.")
    pools = [
        WorkPoolCreate(
            name=pool.value,
            type=workers,
            base_job_template=TEMPLATES[workers](pool, job),
            concurrency_limit=gpu_limit if pool is Pool.GPU else None,
        )
        for pool in Pool
    ]
    with get_client(sync_client=True) as client:
        for pool in pools:
            _apply_pool(client, pool)
        for deployment in deployments(schedule):
            deployment.apply()
        if schedule is None:
            # The deployment stays: without it, Prefect could not end a run of it that is under way.
            scheduled = client.read_deployment_by_name(f"{full_on_pools.name}/{SCHEDULED}")
            for old in scheduled.schedules:
                client.delete_deployment_schedule(scheduled.id, old.id)
        if existing := client.read_automations_by_name(LOST_RUNS.name):
            client.update_automation(existing[0].id, LOST_RUNS)
        else:
            client.create_automation(LOST_RUNS)


def _deployment(flow: Flow[..., Any], name: str, pool: Pool, **options: Any) -> RunnerDeployment:
    """Workers import the flow from their own installation, so no code is copied to them."""
    return RunnerDeployment.from_flow(
        flow, name, work_pool_name=pool.value, entrypoint_type=EntrypointType.MODULE_PATH, **options
    )


def _apply_pool(client: SyncPrefectClient, pool: WorkPoolCreate) -> None:
    with suppress(ObjectNotFound):
        if (current := client.read_work_pool(pool.name).type) != pool.type:
            raise InputError(
                f"The pool {pool.name} is for {current} workers, and Prefect cannot change a pool's type. "
                f"Remove it with `prefect work-pool delete {pool.name}` first."
            )
    client.create_work_pool(pool, overwrite=True)
