"""For each type of worker, the base job template of a pool."""

from collections.abc import Callable, Mapping
from typing import Any

from prefect.workers.process import ProcessWorker

from gdllm_core.errors import InputError
from gdllm_flows.pools import Pool
from gdllm_tasks import QUIET_ENVIRONMENT

# Every job needs these, whatever runs it. A job without frequent heartbeats is taken for lost.
JOB_ENVIRONMENT = QUIET_ENVIRONMENT | {
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "gdllm_core,gdllm_tasks,gdllm_flows",
}


def process_template(pool: Pool, job: Mapping[str, str]) -> dict[str, Any]:
    """`job` may set the process worker's `command` and `working_dir`."""
    if unknown := job.keys() - {"command", "working_dir"}:
        raise InputError(f"Process workers have no job setting '{min(unknown)}'. They take command and working_dir.")
    template = ProcessWorker.get_default_base_job_template()
    for name, value in {**job, "env": JOB_ENVIRONMENT}.items():
        template["variables"]["properties"][name]["default"] = value
    return template


# Keyed by Prefect's name for the worker type. Each function is given the `--job` settings.
TEMPLATES: dict[str, Callable[[Pool, Mapping[str, str]], dict[str, Any]]] = {"process": process_template}
