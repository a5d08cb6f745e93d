"""The DAG in this process. It needs no server, and imports Prefect only if PREFECT_API_URL names one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gdllm_core.monitor import Monitor
from gdllm_flows.full import full
from gdllm_flows.out_folder import check_out_folder, deliver
from gdllm_flows.servers import require_servers
from gdllm_tasks.execution import execute
from gdllm_tasks.failures import explained
from gdllm_tasks.pipeline import Launcher, Request, open_pipeline
from gdllm_tasks.store import Store


def run_locally(request: Request, display: Monitor, out: Path | None = None) -> dict[str, Any]:
    """Returns the content of metrics.json."""
    with explained():
        if out:
            check_out_folder(out)
        require_servers()
        store = Store()

        def run(flow_run: str | None, wrap: Callable[[Launcher], Launcher]) -> dict[str, Any]:
            launch = wrap(lambda job: execute(job, store, display, {}))
            with open_pipeline(request, store, launch, flow_run) as pipeline:
                results = full(pipeline)
                if out:
                    deliver(results.folder, out)
                return results.metrics

        if not os.environ.get("PREFECT_API_URL"):
            return run(None, lambda launch: launch)

        from gdllm_flows.recorded import record

        return record(run)
