"""gdllm up"""

import signal
from contextlib import suppress
from typing import Annotated

from typer import Option

from gdllm_cli import options


def up(
    prefect_port: Annotated[int, Option(metavar="PORT", min=1, max=65535, help="Prefect's port.")] = 4200,
    mlflow_port: Annotated[int, Option(metavar="PORT", min=1, max=65535, help="MLflow's port.")] = 5000,
    gpu_limit: options.GpuLimit = 1,
    schedule: options.Schedule = None,
) -> None:
    """Start Prefect, MLflow and the workers on this machine. Ctrl-C ends all."""
    from gdllm_cli.terminal import say

    say("Starting Prefect and MLflow...")

    from gdllm_core.home import home
    from gdllm_flows.stack import start_stack
    from gdllm_tasks.failures import redact

    with start_stack(prefect_port, mlflow_port, gpu_limit, schedule) as stack:
        with suppress(KeyboardInterrupt):
            say(f"Prefect  {redact(stack.prefect_api).removesuffix('/api')}")
            say(f"MLflow   {redact(stack.mlflow)}")
            say(f"Logs     {home() / 'logs'}")
            say("\nIn another shell:\n")
            say(f"export PREFECT_API_URL={redact(stack.prefect_api)}")
            say("prefect deployment run gdllm/full --watch")
            say("\nCtrl-C stops everything.")
            stack.supervise()
        # A second Ctrl-C would return to the shell with the servers still ending.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        say("Stopping...")
