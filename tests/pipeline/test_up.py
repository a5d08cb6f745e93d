import os
import signal

import httpx
import psutil
import pytest

from gdllm_flows.services import Service
from tests.pipeline.harness import STAGES, alive, command, eventually, free_port, rows, runs_of, start


@pytest.fixture
def up(store, tmp_path, monkeypatch):
    """A function that starts `gdllm up` and points this test's shell at it, with the line that it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "client"))
    ports = free_port(), free_port()
    started = []

    def up():
        started.append(
            process := start(log := tmp_path / "up.log", "up", "--prefect-port", ports[0], "--mlflow-port", ports[1])
        )
        eventually(lambda: "Ctrl-C" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        [line] = [line for line in log.read_text().splitlines() if line.startswith("export ")]
        monkeypatch.setenv(*line.removeprefix("export ").split("="))
        return process

    up.ports = ports
    yield up
    for process in started:
        process.terminate()
        process.wait()


def flow_runs():
    return httpx.post(f"{os.environ['PREFECT_API_URL']}/flow_runs/filter", json={}).json()


def start_long_finetune(store, model):
    options = ["-p", f"model={model}", "-p", "overrides=finetune.epochs=5000"]
    assert command("prefect", "deployment", "run", "gdllm/full", *options).returncode == 0
    eventually(lambda: runs_of(store, "finetune", "RUNNING"))


def test_the_deployment_runs_on_its_pools_and_ctrl_c_ends_everything(up, run, store, tiny_model, tmp_path, monkeypatch):
    process = up()
    model = os.path.relpath(tiny_model("roberta"))
    options = ["-p", f"model={model}", "-p", "graph=none", "-p", 'overrides={"finetune.epochs": 1}']
    result = command("prefect", "deployment", "run", "gdllm/full", *options, "--watch")
    assert result.returncode == 0, result.stdout + result.stderr

    pools = {run["name"].partition("-")[0]: run["work_pool_name"] for run in flow_runs() if run["parent_task_run_id"]}
    assert pools == {stage: "gdllm-gpu" if stage in ("finetune", "export") else "gdllm-cpu" for stage in STAGES}
    [row] = rows(store)
    assert row.info.status == "FINISHED"
    monkeypatch.delenv("PREFECT_API_URL")
    assert run()["reused"] == STAGES

    family = psutil.Process(process.pid).children(recursive=True)
    listeners = [c.laddr for member in alive(family) for c in member.net_connections() if c.status == "LISTEN"]
    assert {address.ip for address in listeners} == {"127.0.0.1"}
    assert {address.port for address in listeners} >= set(up.ports)
    assert {member.environ()["MLFLOW_DISABLE_TELEMETRY"] for member in alive(family)} == {"true"}
    assert {member.environ()["PREFECT_SERVER_ANALYTICS_ENABLED"] for member in alive(family)} == {"false"}
    foreign = httpx.get(f"http://127.0.0.1:{up.ports[0]}/api/health", headers={"Origin": "http://example.test"})
    assert "access-control-allow-origin" not in foreign.headers

    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 0
    assert alive(family) == []
    assert "Traceback" not in (tmp_path / "up.log").read_text()


@pytest.mark.slow
def test_up_killed_or_interrupted_during_training_leaves_nothing_running(up, store, tiny_model):
    process = up()
    start_long_finetune(store, tiny_model("roberta"))
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    eventually(lambda: not alive(family))

    # The GPU pool's only slot must be free again for this to start.
    process = up()
    assert store.find({}, "RUNNING") == []
    start_long_finetune(store, tiny_model("roberta"))
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 0
    assert alive(family) == []
    assert store.find({}, "RUNNING") == []


@pytest.mark.slow
def test_a_service_that_ignores_sigterm_is_ended_and_a_dead_one_is_restarted(tmp_path):
    (tmp_path / "stubborn.py").write_text(
        "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nprint('ready', flush=True)\nsignal.pause()\n"
    )
    service = Service("stubborn", ["stubborn"], {"PYTHONPATH": str(tmp_path)})
    service.start()
    eventually(lambda: service.log_file.read_text().count("ready") == 1)
    psutil.Process(service.keeper.pid).children()[0].kill()
    service.keeper.wait()
    service.restart_if_dead()
    eventually(lambda: service.log_file.read_text().count("ready") == 2)

    family = psutil.Process(service.keeper.pid).children()
    service.release()
    service.keeper.wait()
    assert len(family) == 1
    assert alive(family) == []
