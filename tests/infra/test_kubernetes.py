"""The manifests on a real API server, and their pods' commands on real servers. The tests share one cluster."""

import json
from contextlib import suppress

import httpx
import pytest

from tests.infra.cluster import Cluster
from tests.infra.compose import checkout, make
from tests.infra.host import SERVERS
from tests.infra.stack import GPU_STAGES, TOKEN, Stack, stage_of
from tests.pipeline.harness import STAGES, eventually

pytestmark = pytest.mark.slow

SETTINGS = {
    "GDLLM_CPU_IMAGE": "gdllm:cpu-2",
    "GDLLM_GPU_IMAGE": "gdllm:cuda-2",
    "GDLLM_GPUS": "1",
    "GDLLM_GPU_LIMIT": "3",
    "GDLLM_DATA": "own-data",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = checkout(tmp_path_factory.mktemp("project"))
    file = folder / "infra" / "kubernetes" / "settings.env"
    lines = [line for line in file.read_text().splitlines() if line.partition("=")[0] not in SETTINGS]
    file.write_text("\n".join(lines + [f"{name}={value}" for name, value in SETTINGS.items()]))
    return folder


@pytest.fixture(scope="module")
def cluster(project, data, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")).serving() as cluster:
        make(project, "cluster", **cluster.environment)
        cluster.kubectl("create", "serviceaccount", "default")  # A controller's job in a whole cluster.
        cluster.kubectl("create", "secret", "generic", "huggingface", f"--from-literal=token={TOKEN}")
        claim = (project / "infra" / "kubernetes" / "cache.yaml").read_text().replace("gdllm-cache", "own-data")
        cluster.kubectl("create", "--filename", "-", input=claim)
        cluster.claims["own-data"] = data
        yield cluster


@pytest.fixture(scope="module")
def workloads(cluster):
    return {each["metadata"]["name"]: each["spec"] for each in cluster.get("deployments,statefulsets")["items"]}


@pytest.fixture(scope="module")
def stack(cluster, workloads, host):
    for name in SERVERS:
        pod = workloads[name]["template"]["spec"]
        [container] = pod["containers"]
        host.start(cluster.container_of(name, pod, container))
        host.wait_until(name, lambda name=name, probe=container["readinessProbe"]: passes(host, name, probe))
    pod = workloads["workers"]["template"]["spec"]
    for container in pod["initContainers"]:
        host.complete(cluster.container_of(container["name"], pod, container))
    for container in pod["containers"]:
        host.start(cluster.container_of(container["name"], pod, container))
    return Stack(host, cluster.secret("gdllm"))


@pytest.fixture(scope="module")
def jobs(cluster, stack):
    """The Jobs of one run of the sample, by stage. Each one's container is run as it appears."""
    flow_run = stack.submit(overrides="finetune.epochs=1 hardware.processes=2")
    seen = {}

    def run_new_jobs():
        for job in cluster.get("jobs")["items"]:
            if (name := job["metadata"]["name"]) not in seen:
                seen[name] = job
                stack.host.start(cluster.container_of(name, pod_of(job), *pod_of(job)["containers"]))
        return stack.ended(flow_run)

    state = eventually(run_new_jobs, every=4, patience=1800)
    assert state["type"] == "COMPLETED", state["message"]
    assert len(seen) == len(STAGES) + 1
    return {stage_of(name): job for name, job in seen.items()}


def passes(host, name, probe):
    if "exec" in probe:
        return host.execute(name, probe["exec"]["command"]).returncode == 0
    port = probe["httpGet"]["port"]
    with suppress(httpx.TransportError):  # A kubelet calls a pod by its address.
        return host.request(name, port, probe["httpGet"]["path"], headers={"Host": f"10.1.2.3:{port}"}).is_success


def pod_of(job):
    return job["spec"]["template"]["spec"]


def job_of(cluster, flow_run):
    [job] = eventually(lambda: cluster.get("jobs", f"--selector=prefect.io/flow-run-id={flow_run}")["items"], every=2)
    return job


def test_applying_again_keeps_the_passwords(cluster, project):
    before = cluster.secret("gdllm")
    make(project, "cluster", **cluster.environment)
    assert cluster.secret("gdllm") == before


def test_every_pod_is_admitted_and_one_that_may_be_root_is_not(cluster, workloads):
    assert workloads.keys() == {*SERVERS, "workers"}
    for workload in workloads.values():
        pod = workload["template"]["spec"]
        claims = [{"name": claim["metadata"]["name"]} for claim in workload.get("volumeClaimTemplates", [])]
        assert cluster.admit(pod | {"volumes": pod.get("volumes", []) + claims}).stderr == ""
    unconfined = workloads["prefect"]["template"]["spec"] | {"securityContext": {}}
    assert "violates PodSecurity" in cluster.admit(unconfined, check=False).stderr


def test_each_service_leads_to_its_server(cluster, workloads):
    for service in cluster.get("services")["items"]:
        template = workloads[service["metadata"]["name"]]["template"]
        assert service["spec"]["selector"].items() <= template["metadata"]["labels"].items()
        assert service["spec"]["type"] == "ClusterIP"
        policy = cluster.get("networkpolicy", f"{template['metadata']['labels']['tier']}s")["spec"]
        assert service["spec"]["ports"][0]["port"] in [port["port"] for port in policy["ingress"][0]["ports"]]


@pytest.mark.parametrize(
    "action",
    [
        "get secret gdllm",
        "get configmaps",
        "create secret generic new",
        "run new --image=gdllm:cpu",
        "delete deployment mlflow",
        "delete persistentvolumeclaim gdllm-cache",
        "create rolebinding new --clusterrole=admin --serviceaccount=gdllm:worker",
        "create job new --image=gdllm:cpu --namespace=default",
        "get pods --all-namespaces",
        "get nodes",
    ],
)
def test_the_worker_is_refused_anything_but_its_jobs(cluster, action):
    result = cluster.kubectl("--kubeconfig", cluster.kubeconfig_of("worker"), *action.split(), check=False)
    assert 'User "system:serviceaccount:gdllm:worker" cannot' in result.stderr


def test_the_sample_runs_as_one_admitted_job_a_stage(cluster, stack, jobs):
    stack.assert_newest_run_did_every_stage()
    assert jobs.keys() == {"orchestrator", *STAGES}
    for job in jobs.values():
        assert cluster.admit(pod_of(job)).stderr == ""
        assert pod_of(job)["automountServiceAccountToken"] is False
    assert stack.prefect("/work_pools/gdllm-gpu", "GET")["concurrency_limit"] == 3


def test_only_finetune_and_export_ask_for_gpus(jobs):
    for stage, job in jobs.items():
        [container] = pod_of(job)["containers"]
        wanted = ("gdllm:cuda-2", {"nvidia.com/gpu": "2"}) if stage in GPU_STAGES else ("gdllm:cpu-2", None)
        assert (container["image"], container["resources"].get("limits")) == wanted


def test_secrets_reach_jobs_by_reference(stack, jobs):
    assert [secret for secret in stack.secrets if secret in json.dumps(jobs)] == []
    for stage, job in jobs.items():
        sources = {variable["name"]: variable.get("valueFrom") for variable in pod_of(job)["containers"][0]["env"]}
        token = {"secretKeyRef": {"name": "huggingface", "key": "token", "optional": True}}
        assert sources.get("HF_TOKEN") == (token if stage in {"orchestrator", *GPU_STAGES} else None)
    stack.assert_no_secret_was_written()
    stack.assert_servers_ask_for_a_password()


def test_cancelling_removes_a_job_that_has_not_started(cluster, stack):
    flow_run = stack.submit()
    job_of(cluster, flow_run)
    eventually(lambda: stack.prefect(f"/flow_runs/{flow_run}", "GET")["infrastructure_pid"], every=1)
    stack.prefect(f"/flow_runs/{flow_run}/set_state", state={"type": "CANCELLING"})
    assert eventually(lambda: stack.ended(flow_run), every=2, patience=180)["type"] == "CANCELLED"
    # This cluster has no garbage collector to finish a deletion.
    assert eventually(lambda: "deletionTimestamp" in job_of(cluster, flow_run)["metadata"], every=2, patience=60)


def test_a_job_that_dies_crashes_its_run_and_the_workers_were_refused_nothing(cluster, stack):
    flow_run = stack.submit()
    name = job_of(cluster, flow_run)["metadata"]["name"]
    cluster.kubectl("patch", "job", name, "--subresource=status", "--type=merge", '--patch={"status": {"failed": 1}}')
    assert eventually(lambda: stack.ended(flow_run), every=2)["type"] == "CRASHED"
    assert [worker for worker in ("orchestrator", "cpu", "gpu") if "forbidden" in stack.host.log(worker).lower()] == []
