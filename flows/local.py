"""Flows in this process. They need no server, and import Prefect only if PREFECT_API_URL names one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from gdllm_core.monitor import Monitor
from gdllm_flows.full import full
from gdllm_flows.out_folder import check_out_folder, deliver
from gdllm_flows.servers import require_servers
from gdllm_tasks.execution import execute
from gdllm_tasks.failures import explained
from gdllm_tasks.pipeline import Request, open_pipeline
from gdllm_tasks.site import Site
from gdllm_tasks.store import Store

Result = TypeVar("Result")


def run_locally(request: Request, display: Monitor, out: Path | None = None) -> dict[str, Any]:
    """Returns the content of metrics.json."""

    def run(site: Site) -> dict[str, Any]:
        if out:
            check_out_folder(out)
        with open_pipeline(request, site) as pipeline:
            results = full(pipeline)
            if out:
                deliver(results.folder, out)
            return results.metrics

    return locally(run, display)


def locally(work: Callable[[Site], Result], display: Monitor) -> Result:
    with explained():
        require_servers()
        store = Store()
        site = Site(store, lambda job: execute(job, store, display, {}))
        if not os.environ.get("PREFECT_API_URL"):
            return work(site)

        from gdllm_flows.recorded import record

        return record(work, site)
