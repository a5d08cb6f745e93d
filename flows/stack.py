"""Everything that `gdllm up` runs on one machine: Prefect, MLflow and a worker for each pool."""

import os
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from gdllm_core.errors import GdllmError
from gdllm_core.home import home
from gdllm_flows.pools import Pool
from gdllm_flows.servers import listening, require_servers
from gdllm_flows.services import HOST, PYTHON, Service, running
from gdllm_tasks.store import Store, local_artifacts, local_uri


@dataclass(frozen=True, slots=True)
class Stack:
    prefect_api: str
    mlflow: str
    services: list[Service]

    def supervise(self) -> NoReturn:
        while True:
            time.sleep(2)
            for service in self.services:
                service.restart_if_dead()


@contextmanager
def start_stack(prefect_port: int, mlflow_port: int, gpu_limit: int, schedule: str | None) -> Iterator[Stack]:
    """A server that the environment already names is used instead of one of our own."""
    own_prefect = _claim("PREFECT_API_URL", prefect_port, "--prefect-port")
    own_mlflow = _claim("MLFLOW_TRACKING_URI", mlflow_port, "--mlflow-port")
    require_servers()
    # Prefect reads its settings when it is imported, and the workers inherit them.
    if own_prefect:
        os.environ.update(PREFECT_API_URL=f"http://{HOST}:{prefect_port}/api", PREFECT_HOME=str(home() / "prefect"))
    if own_mlflow:
        os.environ["MLFLOW_TRACKING_URI"] = f"http://{HOST}:{mlflow_port}"

    with ExitStack() as cleanup:
        cleanup.enter_context(_only_one())
        prefect = [_prefect_server(prefect_port)] if own_prefect else []
        cleanup.enter_context(running(prefect))
        # Made before the server starts, so that `gdllm run` can reach the experiment's artifacts without it.
        store = Store(local_uri() if own_mlflow else None)
        mlflow = [_mlflow_server(mlflow_port, store.uri)] if own_mlflow else []
        cleanup.enter_context(running(mlflow))

        from gdllm_flows.abandoned import crash_unfinished_runs
        from gdllm_flows.deployments import register
        from gdllm_flows.schedule import parse_schedule

        timetable = parse_schedule(schedule) if schedule else None
        for server in prefect + mlflow:
            server.wait_until_listening()
        job = {"command": shlex.join([*PYTHON, "prefect.engine"]), "working_dir": str(Path.cwd())}
        register("process", job, gpu_limit, timetable)
        if own_prefect:
            crash_unfinished_runs(store)
            cleanup.callback(crash_unfinished_runs, store)
        workers = [_worker(pool) for pool in Pool]
        cleanup.enter_context(running(workers))
        yield Stack(os.environ["PREFECT_API_URL"], os.environ["MLFLOW_TRACKING_URI"], prefect + mlflow + workers)


def _claim(variable: str, port: int, option: str) -> bool:
    """Whether the server is ours to start. A shell that still points at an earlier `gdllm up` names no other."""
    url = urlsplit(os.environ.get(variable, ""))
    if url.geturl() and url.netloc not in (f"{HOST}:{port}", f"localhost:{port}"):
        return False
    if listening(HOST, port):
        if url.geturl():
            return False
        raise GdllmError(f"Port {port} is in use, perhaps by another `gdllm up`. Choose another with {option}.")
    os.environ.pop(variable, None)
    return True


@contextmanager
def _only_one() -> Iterator[None]:
    home().mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(home() / "up.lock").acquire(timeout=0)
    except Timeout as error:
        raise GdllmError(f"Another `gdllm up` is using {home()}. Stop it, or set GDLLM_HOME.") from error
    with held:
        yield


def _prefect_server(port: int) -> Service:
    environment = {
        # By default any web page could call the API, and so run commands on the workers.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{HOST}:{port},http://localhost:{port}",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home() / "prefect" / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    }
    return Service("prefect", ["prefect", "server", "start", "--host", HOST, "--port", str(port)], environment, port)


def _mlflow_server(port: int, database: str) -> Service:
    command = ["mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", database, "--artifacts-destination", str(local_artifacts())]
    return Service("mlflow", command, {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}, port)


def _worker(pool: Pool) -> Service:
    command = ["prefect", "worker", "start", "--pool", pool.value, "--type", "process"]
    return Service(pool.value, command, {"PREFECT_WORKER_QUERY_SECONDS": "2"})
