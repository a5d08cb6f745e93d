"""Runs whose process is gone."""

from contextlib import suppress
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from gdllm_flows.dispatch import STAGE_FLOW
from gdllm_tasks.runs import FLOW_RUN
from gdllm_tasks.store import Store

TAG = "gdllm"  # on every deployment that opens MLflow runs, and so on their flow runs


def close_abandoned_runs(store: Store) -> None:
    """Ends each open MLflow run whose flow run has ended."""
    flow_runs = {run.data.tags.get(FLOW_RUN) for run in store.find({}, "RUNNING")}
    with get_client(sync_client=True) as client:
        for flow_run in filter(None, flow_runs):
            with suppress(ObjectNotFound):  # It belongs to another Prefect server.
                state = client.read_flow_run(UUID(flow_run)).state
                if state and state.is_final():
                    store.close({FLOW_RUN: flow_run})


def crash_unfinished_runs(store: Store) -> None:
    """For a server whose workers have all stopped: a run left Running there would hold its pool's slot."""
    started = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}, "tags": {"all_": [TAG]}}
    waiting = {"state": {"type": {"any_": ["SCHEDULED"]}}, "tags": {"all_": [STAGE_FLOW]}}
    with get_client(sync_client=True) as client:
        for criteria in (started, waiting):
            for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(criteria)):
                client.set_flow_run_state(run.id, Crashed(message="`gdllm up` was stopped."), force=True)
    close_abandoned_runs(store)
