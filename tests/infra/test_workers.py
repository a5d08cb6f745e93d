import json

import pytest
from prefect.workers.base import BaseWorker

from gdllm_core.errors import InputError
from gdllm_flows.pools import Pool
from gdllm_flows.workers import JOB_ENVIRONMENT, TEMPLATES

CONTAINERS = ["docker", "kubernetes"]


def default(template, variable):
    return template["variables"]["properties"][variable]["default"]


def asks_for_gpus(template):
    return "{{ gpus }}" in json.dumps(template["job_configuration"])


@pytest.mark.parametrize("workers", CONTAINERS)
def test_only_the_gpu_pool_has_gpus_and_the_cuda_image(workers):
    templates = {pool: TEMPLATES[workers](pool, {"gpus": "4", "gpu_image": "lab/cuda:2"}) for pool in reversed(Pool)}
    assert [pool for pool, template in templates.items() if asks_for_gpus(template)] == [Pool.GPU]
    assert default(templates[Pool.GPU], "gpus") == 4
    assert [default(templates[pool], "image") for pool in Pool] == ["gdllm:cpu", "gdllm:cpu", "lab/cuda:2"]


@pytest.mark.parametrize("workers", CONTAINERS)
def test_without_gpus_the_gpu_pool_runs_on_the_cpu(workers):
    template = TEMPLATES[workers](Pool.GPU, {"gpus": "0"})
    assert not asks_for_gpus(template)
    assert default(template, "image") == "gdllm:cpu"


def test_only_gpu_pods_get_the_runtime_class():
    assert ["runtimeClassName" in str(TEMPLATES["kubernetes"](pool, {"runtime_class": "nvidia"})) for pool in Pool] == [
        pool is Pool.GPU for pool in Pool
    ]


@pytest.mark.parametrize("workers", TEMPLATES)
@pytest.mark.parametrize("pool", Pool)
def test_a_template_has_the_job_environment_and_no_secret(workers, pool, monkeypatch):
    for name in ("HF_TOKEN", "GDLLM_ENDPOINT_KEY", "MLFLOW_TRACKING_PASSWORD", "PREFECT_API_AUTH_STRING"):
        monkeypatch.setenv(name, "hunter2")
    template = TEMPLATES[workers](pool, {})
    assert default(template, "env").items() >= JOB_ENVIRONMENT.items()
    assert "hunter2" not in json.dumps(template)


@pytest.mark.parametrize(
    ("workers", "job", "message"),
    [
        ("process", {"gpus": "1"}, "no job setting 'gpus'. They take command, working_dir"),
        ("docker", {"namespace": "lab"}, "no job setting 'namespace'. They take .*network"),
        ("docker", {"data": "./corpora"}, "must be an absolute path"),
        ("docker", {"gpus": "all"}, "gpus=all is wrong: .*integer"),
        ("kubernetes", {"gpus": "-1"}, "gpus=-1 is wrong"),
        ("kubernetes", {"gpu_image": ""}, "gpu_image= is wrong"),
    ],
)
def test_a_bad_job_setting_is_named(workers, job, message):
    with pytest.raises(InputError, match=message):
        TEMPLATES[workers](Pool.GPU, job)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(BaseWorker, "get_worker_class_from_type", lambda workers: None)
    with pytest.raises(InputError, match=r"pip install '\.\[kubernetes\]'"):
        TEMPLATES["kubernetes"](Pool.CPU, {})
