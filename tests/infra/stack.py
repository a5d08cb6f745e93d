"""A running stack as its user reaches it, however it was started."""

from dataclasses import dataclass

from tests.infra.host import Host
from tests.infra.programs import run
from tests.pipeline.harness import STAGES

TOKEN = "hf_not_a_real_token"
MODEL = "/data/tiny"
GPU_STAGES = {"finetune", "export"}


@dataclass
class Stack:
    host: Host
    passwords: dict

    @property
    def secrets(self):
        return [TOKEN, *(value.removeprefix("gdllm:") for value in self.passwords.values())]

    def prefect(self, path, method="POST", **body):
        login = tuple(self.passwords["PREFECT_API_AUTH_STRING"].split(":"))
        response = self.host.request("prefect", 4200, f"/api{path}", method, auth=login, json=body).raise_for_status()
        return response.json() if response.content else None

    def mlflow(self, path, method="POST", **options):
        login = ("gdllm", self.passwords["MLFLOW_TRACKING_PASSWORD"])
        response = self.host.request("mlflow", 5000, f"/api/2.0/mlflow{path}", method, auth=login, **options)
        return response.raise_for_status().json()

    def submit(self, job_variables=None, **parameters):
        deployment = self.prefect("/deployments/name/gdllm/full", "GET")["id"]
        parameters = {"model": MODEL, "overrides": "finetune.epochs=1", **parameters}
        path = f"/deployments/{deployment}/create_flow_run"
        return self.prefect(path, parameters=parameters, job_variables=job_variables or {})["id"]

    def state(self, flow_run):
        return self.prefect(f"/flow_runs/{flow_run}", "GET")["state"]

    def ended(self, flow_run):
        state = self.state(flow_run)
        return state if state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") else None

    def assert_newest_run_did_every_stage(self):
        experiment = self.mlflow("/experiments/get-by-name", "GET", params={"experiment_name": "gdllm"})["experiment"]
        search = {"experiment_ids": [experiment["experiment_id"]], "max_results": len(STAGES) + 1}
        row, *stages = reversed(self.mlflow("/runs/search", json=search)["runs"])
        assert [stage["info"]["run_name"] for stage in stages] == STAGES
        assert {each["info"]["status"] for each in (row, *stages)} == {"FINISHED"}
        files = self.mlflow("/artifacts/list", "GET", params={"run_id": row["info"]["run_id"]})["files"]
        assert {"model", "predictions.parquet", "metrics.json"} <= {file["path"] for file in files}

    def assert_servers_ask_for_a_password(self):
        for name, port, path in [
            ("prefect", 4200, "/api/admin/version"),
            ("mlflow", 5000, "/api/2.0/mlflow/registered-models/search"),
        ]:
            for login in (None, ("gdllm", "wrong password")):
                assert self.host.request(name, port, path, auth=login).status_code == 401
        assert self.host.request("s3", 8333, "/gdllm").status_code == 403

    def assert_no_secret_was_written(self):
        """Job templates, parameters, events and Prefect's logs are all in the databases."""
        login = {"PGHOST": self.host.addresses["postgres"], "PGUSER": "postgres"}
        dump = run("pg_dumpall", environment=login | {"PGPASSWORD": self.passwords["POSTGRES_PASSWORD"]}).stdout
        assert "MLFLOW_TRACKING_PASSWORD" in dump
        written = {"databases": dump} | {name: self.host.log(name) for name in self.host.started}
        assert [name for name, text in written.items() if any(secret in text for secret in self.secrets)] == []


def stage_of(job_name):
    """A stage's job is named after it. Any other is the orchestrator's."""
    return next((stage for stage in STAGES if job_name.replace("-", "_").startswith(f"{stage}_")), "orchestrator")
