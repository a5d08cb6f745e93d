"""Real servers on loopback, and workers that each have folders of their own."""

import shlex
from itertools import count

import httpx
import psutil

from gdllm_flows.pools import Pool
from gdllm_flows.servers import listening
from gdllm_flows.services import HOST, PYTHON, Service
from tests.pipeline.harness import command, eventually, free_port


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.ports = {"prefect": free_port(), "mlflow": free_port()}
        self.environment = {
            "PREFECT_API_URL": f"http://{HOST}:{self.ports['prefect']}/api",
            "MLFLOW_TRACKING_URI": f"http://{HOST}:{self.ports['mlflow']}",
            "PREFECT_HOME": str(folder / "client"),
        }
        self.services = {}
        self._machines = count()

    def start(self, name):
        """A server, or a new worker for the pool `name`."""
        machine = self.folder / (name if name in self.ports else f"{name}-{next(self._machines)}")
        machine.mkdir(exist_ok=True)
        address = ["--host", HOST, "--port", str(self.ports.get(name))]
        storage = ["--backend-store-uri", f"sqlite:///{machine}/db", "--artifacts-destination", f"{machine}/artifacts"]
        arguments = {
            "prefect": ["prefect", "server", "start", *address, "--no-ui"],
            "mlflow": ["mlflow", "server", *address, "--workers", "1", *storage],
        }.get(name, ["prefect", "worker", "start", "--pool", name])
        own = dict.fromkeys(["GDLLM_HOME", "PREFECT_HOME", "TMPDIR"], str(machine))
        pace = {"PREFECT_WORKER_QUERY_SECONDS": "2", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        self.services[name] = Service(name, arguments, self.environment | own | pace, self.ports.get(name))
        self.services[name].start()

    def start_all(self):
        for name in self.ports:
            self.start(name)
        for service in self.services.values():
            service.wait_until_listening()
        self.register()
        for pool in Pool:
            self.start(pool.value)

    def stop(self):
        for service in reversed(self.services.values()):
            service.release()
            service.keeper.wait()

    def lose(self, name):
        """The machine vanishes: nothing on it has time to report."""
        service = self.services.pop(name)
        family = psutil.Process(service.keeper.pid).children(recursive=True)
        for end in (psutil.Process.suspend, psutil.Process.kill):
            for process in family:
                end(process)
        service.release()
        service.keeper.wait()
        eventually(lambda: not (service.port and listening(HOST, service.port)))

    def register(self, *options):
        job = f"command={shlex.join([*PYTHON, 'prefect.engine'])}"
        result = command("gdllm", "register", "--job", job, *options, **self.environment)
        assert result.returncode == 0, result.stderr

    def api(self, path, body=None):
        url = self.environment["PREFECT_API_URL"] + path
        response = httpx.get(url, timeout=60) if body is None else httpx.post(url, json=body, timeout=60)
        return response.raise_for_status().json()

    def submit(self, deployment="full", **parameters):
        deployment = self.api(f"/deployments/name/gdllm/{deployment}")["id"]
        return self.api(f"/deployments/{deployment}/create_flow_run", {"parameters": parameters})["id"]

    def state(self, flow_run):
        return self.api(f"/flow_runs/{flow_run}")["state"]

    def outcome(self, flow_run):
        eventually(lambda: self.state(flow_run)["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED"), every=1)
        return self.state(flow_run)["name"]

    def children(self, parent, stage):
        """The stage's flow runs, oldest first."""
        name = f"{stage}-{self.api(f'/flow_runs/{parent}')['name']}"
        return self.api(
            "/flow_runs/filter", {"flow_runs": {"name": {"any_": [name]}}, "sort": "EXPECTED_START_TIME_ASC"}
        )

    def process(self, flow_run):
        """The process of a flow run that one of these workers is running."""
        keepers = [psutil.Process(service.keeper.pid) for service in self.services.values()]
        pid = int(eventually(lambda: self.api(f"/flow_runs/{flow_run}")["infrastructure_pid"], every=0.1))
        [process] = [member for keeper in keepers for member in keeper.children(recursive=True) if member.pid == pid]
        return process
