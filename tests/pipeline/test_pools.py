"""The deployment on workers that share no folder, with MLflow serving the artifacts."""

import json
import os
import signal
import subprocess

import httpx
import pytest

from gdllm_core.corpora.sample import load_sample
from gdllm_flows.dispatch import ATTEMPTS
from gdllm_flows.pools import Pool
from gdllm_flows.servers import listening
from gdllm_tasks.checkpoints import LATEST
from gdllm_tasks.execution import STAGE_RUN
from gdllm_tasks.runs import FLOW_RUN, PARENT
from gdllm_tasks.store import Store
from tests.endpoint import endpoint
from tests.pipeline.cluster import Cluster
from tests.pipeline.harness import SCRIPTS, STAGES, alive, command, eventually, free_port, predictions, runs_of, start

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(folder := tmp_path_factory.mktemp("cluster"))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GDLLM_HOME", str(folder))
            patch.setenv("GDLLM_CORPORA_URL", "http://127.0.0.1:0")
            cluster.start_all()
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def store(cluster):
    store = Store(cluster.environment["MLFLOW_TRACKING_URI"])
    yield store
    eventually(lambda: store.find({}, "RUNNING") == [], patience=90)


@pytest.fixture
def finishes_undisturbed(cluster, store, undisturbed, tmp_path):
    def check(parent):
        assert cluster.outcome(parent) == "Completed", cluster.state(parent)["message"]
        [row] = store.find({FLOW_RUN: parent})
        assert row.info.status == "FINISHED"
        assert row.info.artifact_uri.startswith("mlflow-artifacts:")
        store.client.download_artifacts(row.info.run_id, "predictions.parquet", str(tmp_path))
        assert predictions(tmp_path) == predictions(undisturbed.out)
        return row

    return check


def checkpointed(store):
    """The fine-tune under way, once it has stored a checkpoint."""
    return eventually(lambda: [r for r in runs_of(store, "finetune", "RUNNING") if LATEST in r.data.tags], every=0.2)[0]


def test_two_runs_share_one_gpu_slot_and_its_finished_work(cluster, undisturbed, finishes_undisturbed):
    assert [cluster.api(f"/work_pools/{pool}")["concurrency_limit"] for pool in Pool] == [None, None, 1]
    parents = [cluster.submit(overrides=undisturbed.settings) for _ in range(2)]
    first, second = map(finishes_undisturbed, parents)

    assert first.data.tags[STAGE_RUN + "finetune"] == second.data.tags[STAGE_RUN + "finetune"]
    on_gpu = [run for parent in parents for stage in ("finetune", "export") for run in cluster.children(parent, stage)]
    moments = [moment for span in sorted((run["start_time"], run["end_time"]) for run in on_gpu) for moment in span]
    assert len(moments) == 8
    assert moments == sorted(moments)


def test_a_lost_machine_is_noticed_and_another_resumes_its_finetune(cluster, store, undisturbed, finishes_undisturbed):
    parent = cluster.submit(overrides=undisturbed.settings, force=True)
    lost = checkpointed(store)
    cluster.lose(Pool.GPU)
    cluster.start(Pool.GPU.value)

    row = finishes_undisturbed(parent)
    assert [run["state_name"] for run in cluster.children(parent, "finetune")] == ["Crashed", "Completed"]
    resumed = store.client.get_run(row.data.tags[STAGE_RUN + "finetune"])
    assert resumed.data.tags["gdllm.resumed_from"] == lost.info.run_id
    assert store.client.list_artifacts(lost.info.run_id) == []


def test_a_retried_parent_attaches_to_its_running_stage(cluster, store, undisturbed, finishes_undisturbed):
    parent = cluster.submit(overrides=undisturbed.settings, force=True)
    finetune = checkpointed(store)
    (stage := cluster.process(finetune.data.tags[FLOW_RUN])).suspend()
    try:
        cluster.process(parent).kill()
        assert cluster.outcome(parent) == "Crashed"
        eventually(lambda: store.find({FLOW_RUN: parent}, "KILLED"))
        assert command("prefect", "flow-run", "retry", parent, **cluster.environment).returncode == 0
        eventually(lambda: store.find({FLOW_RUN: parent}, "RUNNING"))
    finally:
        stage.resume()

    row = finishes_undisturbed(parent)
    assert [len(cluster.children(parent, name)) for name in STAGES] == [1] * len(STAGES)
    assert row.data.tags[STAGE_RUN + "finetune"] == finetune.info.run_id


def test_cancelling_stops_the_stage(cluster, store, undisturbed):
    parent = cluster.submit(overrides=undisturbed.settings | {"finetune.epochs": 5000})
    child = checkpointed(store).data.tags[FLOW_RUN]
    stage = cluster.process(child)
    assert command("prefect", "flow-run", "cancel", parent, **cluster.environment).returncode == 0

    assert (cluster.outcome(parent), cluster.outcome(child)) == ("Cancelled", "Cancelled")
    eventually(lambda: not alive([stage]))
    assert len(cluster.children(parent, "finetune")) == 1


def test_a_stage_that_keeps_dying_fails_its_parent(cluster, store, undisturbed):
    parent = cluster.submit(overrides=undisturbed.settings, force=True)
    for attempt in range(ATTEMPTS):
        [child] = eventually(lambda: cluster.children(parent, "preprocess")[attempt:], every=0.2)  # noqa: B023
        cluster.process(child["id"]).kill()

    assert cluster.outcome(parent) == "Failed"
    assert cluster.state(parent)["message"].startswith("preprocess: ")
    assert len(cluster.children(parent, "preprocess")) == ATTEMPTS
    assert [row.info.status for row in store.find({FLOW_RUN: parent})] == ["FAILED"]


def test_bad_input_fails_the_deployment_and_is_not_retried(cluster, store, undisturbed, tmp_path):
    (corpus := tmp_path / "bad.jsonl").write_text("{")
    options = ["-p", f"model={undisturbed.settings['model']}", "-p", f"corpus={corpus}", "--watch"]
    result = command("prefect", "deployment", "run", "gdllm/full", *options, **cluster.environment)

    assert result.returncode == 1
    assert "Traceback" not in result.stdout
    parent = store.find({})[0].data.tags[FLOW_RUN]
    assert "bad.jsonl, line 1" in cluster.state(parent)["message"]
    assert len(cluster.children(parent, "preprocess")) == 1


def test_an_mlflow_outage_loses_no_training(cluster, store, undisturbed, tmp_path):
    arguments = ["run", *undisturbed.options, "--force", "--out", tmp_path]
    process = start(log := tmp_path / "log", *arguments, **cluster.environment)
    finetune = checkpointed(store)
    cluster.lose("mlflow")
    cluster.start("mlflow")

    assert process.wait() == 0, log.read_text()
    assert predictions(tmp_path) == predictions(undisturbed.out)
    assert store.client.get_run(finetune.info.run_id).info.status == "FINISHED"
    steps = {point.step for point in store.client.get_metric_history(finetune.info.run_id, "train_loss")}
    assert steps == set(range(1, max(steps) + 1))

    # With PREFECT_API_URL set, the run also shows in Prefect.
    flow_run = store.client.get_run(finetune.data.tags[PARENT]).data.tags[FLOW_RUN]
    assert cluster.outcome(flow_run) == "Completed"
    query = {"flow_runs": {"id": {"any_": [flow_run]}}}
    assert eventually(lambda: cluster.api("/task_runs/count", query) == len(STAGES))


def test_a_scheduled_run_is_skipped_while_the_last_one_runs(cluster, store, undisturbed):
    cluster.register("--schedule", f"15s model={undisturbed.settings['model']} finetune.epochs=5000")
    query = {"deployments": {"name": {"any_": ["scheduled"]}}}

    def runs(state):
        return cluster.api("/flow_runs/filter", query | {"flow_runs": {"state": {"type": {"any_": [state]}}}})

    eventually(lambda: runs("CANCELLED") and runs("RUNNING"), every=2)
    [only] = runs("RUNNING")
    assert only["parameters"]["overrides"]["finetune.epochs"] == "5000"
    cluster.register("--schedule", "0 2 1 1 *")
    assert [s["schedule"]["cron"] for s in cluster.api("/deployments/filter", query)[0]["schedules"]] == ["0 2 1 1 *"]
    cluster.register()
    assert cluster.api("/deployments/filter", query)[0]["schedules"] == []
    assert runs("SCHEDULED") == []
    assert cluster.api("/automations/filter", {"automations": {"name": {"any_": ["gdllm-lost-runs"]}}})[1:] == []
    command("prefect", "flow-run", "cancel", only["id"], **cluster.environment)
    assert cluster.outcome(only["id"]) == "Cancelled"
    assert "timed out" not in (cluster.state(only["id"])["message"] or "")


def test_a_host_name_that_mlflow_refuses_is_explained(cluster, tmp_path):
    """The server answers 403 to a name missing from its --allowed-hosts, while its health check passes."""
    server = cluster.environment["MLFLOW_TRACKING_URI"]
    assert httpx.get(f"{server}/health", headers={"Host": "mlflow:5000"}).status_code == 200
    # With the server as its own proxy, a request reaches it under a name that is never looked up.
    proxied = {"MLFLOW_TRACKING_URI": "http://mlflow:5000", "http_proxy": server, "no_proxy": ""}
    result = command("gdllm", "run", "--model", tmp_path, **proxied)
    assert result.returncode == 1
    assert "--allowed-hosts" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_study_and_a_search_fan_out_over_the_pools(cluster, store, tiny_model):
    settings = {"finetune.epochs": 1, "graph.epochs": 1, "labels.rename": {"SIMULTANEOUS": "IDENTITY"}}
    shared = {"model": str(tiny_model("roberta")), "corpus": "sample", "overrides": settings}
    with endpoint(lambda _: "BEFORE") as server:
        hosted = {"endpoint": server.url, "endpoint_model": "m", "zero_shot_model": "none"}
        study = cluster.submit("study", **shared, **hosted, graph="none", seed=0)
        assert cluster.outcome(study) == "Completed", cluster.state(study)["message"]
    first, second = (cluster.children(study, f"train_graph gat-1-{edges}")[0] for edges in ("all", "scored"))
    assert first["expected_start_time"] < second["end_time"] and second["expected_start_time"] < first["end_time"]

    tune = cluster.submit("tune", **shared, graph="paper", finetune_trials=0, graph_trials=3)
    assert cluster.outcome(tune) == "Completed", cluster.state(tune)["message"]

    for flow_run, file in {study: "report.html", tune: "best.toml"}.items():
        oldest = store.find({FLOW_RUN: flow_run})[-1]
        assert file in {artifact.path for artifact in store.client.list_artifacts(oldest.info.run_id)}


def test_a_batch_is_predicted_in_shards_and_mlflow_serves_the_same_model(cluster, store, tiny_model, tmp_path):
    settings = ["--model", tiny_model("roberta"), "--set=finetune.epochs=1", "--out", tmp_path / "out"]
    tracking = {"MLFLOW_TRACKING_URI": cluster.environment["MLFLOW_TRACKING_URI"]}
    assert command("gdllm", "run", *settings, **tracking).returncode == 0
    texts = [document.text for document in load_sample().documents[:2]]
    (tmp_path / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))

    model, out = "models:/gdllm-sample@champion", tmp_path / "timelines.jsonl"
    batch = cluster.submit(
        "predict", model=model, inputs=str(tmp_path / "texts.jsonl"), out=str(out), shard_characters=1
    )
    assert cluster.outcome(batch) == "Completed", cluster.state(batch)["message"]
    assert len(cluster.children(batch, "predict shard-00002")) == 1
    timelines = [json.loads(line) for line in out.read_text().splitlines()]
    assert [timeline["text"] for timeline in timelines] == texts and timelines[0]["events"]

    url = f"http://127.0.0.1:{(port := free_port())}/invocations"
    environment = os.environ | tracking | {"PATH": f"{SCRIPTS}:{os.environ['PATH']}"}
    arguments = ["mlflow", "models", "serve", "-m", model, "--env-manager=local", f"--port={port}"]
    server = subprocess.Popen(arguments, env=environment, cwd=tmp_path, start_new_session=True)
    try:
        eventually(lambda: listening("127.0.0.1", port) or server.poll() is not None)
        for body in (
            {"dataframe_records": [{"text": texts[0]}]},
            {"inputs": {"text": texts[:1]}},
            {"inputs": texts[:1]},
        ):
            [answer] = httpx.post(url, json=body, timeout=300).json()["predictions"]
            assert answer == timelines[0] | {"id": "1"}
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def test_cancelling_a_comparison_stops_all_of_its_stages(cluster, store, tiny_model):
    overrides = {"finetune.epochs": 1000}
    parent = cluster.submit("compare", model=str(tiny_model("roberta")), corpus="sample", overrides=overrides)
    eventually(lambda: len(cluster.children(parent, "finetune")) == 3 and runs_of(store, "finetune", "RUNNING"))
    assert command("prefect", "flow-run", "cancel", parent, **cluster.environment).returncode == 0
    assert cluster.outcome(parent) == "Cancelled"
    assert [cluster.outcome(child["id"]) for child in cluster.children(parent, "finetune")] == ["Cancelled"] * 3
