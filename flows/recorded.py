"""A run in this process, shown on a Prefect server as a flow run with a task per stage."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from gdllm_flows.states import raise_failure, reporting_failure
from gdllm_tasks.site import Launcher, Site
from gdllm_tasks.stage import Job

Result = TypeVar("Result")


def record(work: Callable[[Site], Result], site: Site) -> Result:
    results: list[Result] = []

    @flow(name="gdllm", persist_result=False)
    @reporting_failure
    def in_process() -> None:
        results.append(work(replace(site, launch=_as_tasks(site.launch), flow_run=flow_run.id)))

    # The terminal belongs to the progress bars. Prefect's own log still goes to its server.
    for handler in logging.getLogger().handlers:
        if handler.name == "console":
            handler.setLevel(logging.CRITICAL)
    raise_failure(in_process(return_state=True))
    return results[0]


def _as_tasks(launch: Launcher) -> Launcher:
    def launch_task(job: Job) -> None:
        @task(name=job.name, cache_policy=NO_CACHE)
        @reporting_failure
        def stage() -> None:
            launch(job)

        raise_failure(stage(return_state=True))

    return launch_task
