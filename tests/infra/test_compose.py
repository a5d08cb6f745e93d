"""The Compose stack's own commands and settings, on real servers. The tests share one stack."""

import shlex
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from dotenv import dotenv_values

from gdllm_flows.pools import Pool
from tests.infra.compose import checkout, container_of, make, read_config, up
from tests.infra.engine import Engine
from tests.infra.programs import ROOT, run
from tests.infra.stack import GPU_STAGES, MODEL, TOKEN, Stack, stage_of
from tests.pipeline.harness import STAGES, eventually

pytestmark = pytest.mark.slow

WORKERS = dict(zip(Pool, ["orchestrator-worker", "cpu-worker", "gpu-worker"], strict=True))


@pytest.fixture(scope="module")
def engine(host):
    # pytest's folders can be too long for a socket's name.
    with tempfile.TemporaryDirectory() as folder, Engine(Path(folder, "engine.sock"), host) as engine:
        threading.Thread(target=engine.serve_forever).start()
        yield engine
        engine.shutdown()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    make(folder := checkout(tmp_path_factory.mktemp("project")), "infra/.env")
    return folder


@pytest.fixture(scope="module")
def config(project, engine, data):
    settings = {"GDLLM_GPUS": "2", "GDLLM_DATA": str(data), "HF_TOKEN": TOKEN}
    return read_config(project, DOCKER_SOCKET=engine.server_address, **settings)


@pytest.fixture(scope="module")
def stack(host, project, config):
    up(host, config["services"])
    generated = dotenv_values(project / "infra" / ".env")
    return Stack(host, {name: value for name, value in generated.items() if len(value) >= 48})


@pytest.fixture(scope="module")
def containers(stack, engine):
    """What the workers sent to the engine, by stage, while the GitHub workflow's commands ran the sample."""
    workflow = yaml.safe_load((ROOT / ".github" / "workflows" / "containers.yaml").read_text())
    commands = [shlex.split(step.get("run", "")) for step in workflow["jobs"]["compose"]["steps"]]
    train, fetch = (command[4:] for command in commands if "exec" in command)
    for service, *command in ([*train, "--param", f"model={MODEL}"], fetch):
        result = stack.host.execute(service, command)
        assert result.returncode == 0, result.stdout + result.stderr
    assert len(engine.created) == len(STAGES) + 1
    return {stage_of(name): sent for name, sent in engine.created.items()}


def test_each_stage_runs_in_its_own_confined_container(stack, containers, config):
    stack.assert_newest_run_did_every_stage()
    assert containers.keys() == {"orchestrator", *STAGES}
    assert [worker for worker in WORKERS.values() if "Traceback" in stack.host.log(worker)] == []
    for sent in containers.values():
        assert sent["HostConfig"]["NetworkMode"] == config["networks"]["default"]["name"]
        assert sent["HostConfig"]["CapDrop"] == ["ALL"]
        assert sent["HostConfig"]["AutoRemove"]


def test_only_finetune_and_export_ask_for_gpus(containers, data):
    for stage, sent in containers.items():
        requests = [(each["Count"], each["Capabilities"]) for each in sent["HostConfig"].get("DeviceRequests", [])]
        wanted = (
            ("gdllm:cuda", [(2, [["gpu"]])], ["gdllm-cache:/cache"]) if stage in GPU_STAGES else ("gdllm:cpu", [], [])
        )
        assert (sent["Image"], requests, sent["HostConfig"]["Binds"][:-1]) == wanted
        assert sent["HostConfig"]["Binds"][-1] == f"{data}:/data:ro"


def test_a_job_gets_only_the_secrets_that_it_needs(stack, containers):
    for stage, sent in containers.items():
        held = {pair.split("=")[0] for pair in sent["Env"] if any(secret in pair for secret in stack.secrets)}
        token = {"HF_TOKEN"} if stage in {"orchestrator", *GPU_STAGES} else set()
        assert held == {"PREFECT_API_AUTH_STRING", "MLFLOW_TRACKING_PASSWORD"} | token
    stack.assert_no_secret_was_written()


def test_the_servers_let_in_only_their_own(stack):
    stack.assert_servers_ask_for_a_password()
    assert stack.host.request("mlflow", 5000, "/", headers={"Host": "example.test"}).status_code == 403
    login = {"PGHOST": stack.host.addresses["postgres"], "PGPASSWORD": stack.passwords["MLFLOW_DATABASE_PASSWORD"]}
    refused = run("psql", "--username=mlflow", "--dbname=prefect", "--command=", environment=login, check=False)
    assert "permission denied for database" in refused.stderr


def test_prefect_serves_its_ui_from_a_read_only_installation(stack):
    assert "<html" in stack.host.request("prefect", 4200, "/", follow_redirects=True).text
    assert stack.host.request("prefect", 4200, "/ui-settings").json()["api_url"] == "/api"


def test_process_workers_that_share_no_folder_run_the_same_dag(stack, config, data):
    """It replaces the Docker pools, so it comes last."""
    host, services = stack.host, config["services"]
    host.stop(*WORKERS.values())
    for pool in Pool:
        stack.prefect(f"/work_pools/{pool}", "DELETE")
    host.complete(replace(container_of("register", services["register"]), command=["gdllm", "register"]))
    for pool, name in WORKERS.items():
        command = ["prefect", "worker", "start", "--pool", pool]
        host.start(replace(container_of(name, services[name]), command=command, mounts={"/data": (data, True)}))

    flow_run = stack.submit(force=True)
    state = eventually(lambda: stack.ended(flow_run), every=3, patience=1800)
    assert state["type"] == "COMPLETED", state["message"]
    stack.assert_newest_run_did_every_stage()
