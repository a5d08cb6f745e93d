"""gdllm register"""

import os
from typing import Annotated

from typer import Option

from gdllm_cli import options


def register(
    workers: Annotated[str, Option(metavar="process|docker|kubernetes", help="The pools' type.")] = "process",
    job: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A setting of that type's job template. Repeatable.")
    ] = None,
    gpu_limit: options.GpuLimit = 1,
    schedule: options.Schedule = None,
) -> None:
    """Create or update the pools and deployments on the server at PREFECT_API_URL."""
    from gdllm_core.errors import InputError
    from gdllm_flows.servers import require_server

    if not os.environ.get("PREFECT_API_URL"):
        raise InputError("Set PREFECT_API_URL to the Prefect server to register with, or use `gdllm up`.")
    require_server("PREFECT_API_URL")

    from gdllm_cli.terminal import say
    from gdllm_core.settings import parse_overrides
    from gdllm_flows import deployments
    from gdllm_flows.pools import Pool
    from gdllm_flows.schedule import parse_schedule

    deployments.register(workers, parse_overrides(job or ()), gpu_limit, parse_schedule(schedule) if schedule else None)
    say("Registered gdllm/full. Each pool needs a worker:")
    for pool in Pool:
        say(f"prefect worker start --pool {pool}")
