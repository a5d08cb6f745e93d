"""For each type of worker, the base job template of a pool. A template names secrets and never holds one."""

import re
from collections.abc import Callable, Mapping
from typing import Any, Self

from prefect.workers.base import BaseWorker
from prefect.workers.process import ProcessWorker
from pydantic import Field, NonNegativeInt, ValidationError

from gdllm_core.errors import InputError
from gdllm_core.section import Section
from gdllm_core.zero_shot.settings import KEY_VARIABLE
from gdllm_flows.pools import Pool
from gdllm_tasks import LOGGERS, QUIET_ENVIRONMENT

Template = dict[str, Any]

# Every job needs these, whatever runs it. A job without frequent heartbeats is taken for lost.
JOB_ENVIRONMENT = QUIET_ENVIRONMENT | {
    "PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30",
    "PREFECT_LOGGING_EXTRA_LOGGERS": ",".join(LOGGERS),
}

# The images' user and folders.
USER = 10001
CACHE = "/cache"
DATA = "/data"

# Kubernetes Secrets: the servers' passwords, the Hugging Face token, and the key of a study's hosted model.
PASSWORDS = "gdllm"
TOKEN = "huggingface"
ENDPOINT_KEY = "endpoint"

# The orchestrator checks the base model, and the GPU stages load it.
NEED_TOKEN = (Pool.ORCHESTRATOR, Pool.GPU)


class JobSettings(Section):
    """The `--job` settings of one type of worker."""

    @classmethod
    def parse(cls, job: Mapping[str, str]) -> Self:
        if unknown := job.keys() - cls.model_fields.keys():
            known = ", ".join(cls.model_fields)
            raise InputError(f"These workers have no job setting '{min(unknown)}'. They take {known}.")
        try:
            return cls.model_validate(job)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"The job setting {fault['loc'][0]}={fault['input']} is wrong: {fault['msg']}.") from error


class ProcessSettings(JobSettings):
    command: str | None = None
    working_dir: str | None = None


class ContainerSettings(JobSettings):
    cpu_image: str = Field("gdllm:cpu", min_length=1)
    gpu_image: str = Field("gdllm:cuda", min_length=1)
    gpus: NonNegativeInt = 1
    cache: str = Field("gdllm-cache", min_length=1)
    data: str = ""

    def on_gpus(self, pool: Pool) -> bool:
        return pool is Pool.GPU and self.gpus > 0

    def image(self, pool: Pool) -> str:
        return self.gpu_image if self.on_gpus(pool) else self.cpu_image


class DockerSettings(ContainerSettings):
    network: str = Field("gdllm", min_length=1)


class KubernetesSettings(ContainerSettings):
    namespace: str = Field("gdllm", min_length=1)
    runtime_class: str = ""


def process_template(pool: Pool, job: Mapping[str, str]) -> Template:
    settings = ProcessSettings.parse(job).model_dump(exclude_none=True)
    return _with_defaults(ProcessWorker.get_default_base_job_template(), env=JOB_ENVIRONMENT, **settings)


def docker_template(pool: Pool, job: Mapping[str, str]) -> Template:
    settings = DockerSettings.parse(job)
    if not re.fullmatch(r"(/[^:]*|\w[\w.-]*)?", settings.data):
        raise InputError(f"The job setting data={settings.data} must be an absolute path, or the name of a volume.")
    secrets = ["MLFLOW_TRACKING_PASSWORD", *(["HF_TOKEN"] if pool in NEED_TOKEN else [])]
    secrets += [KEY_VARIABLE] if pool is Pool.CPU else []
    volumes = [f"{settings.cache}:{CACHE}"] if pool is Pool.GPU else []
    volumes += [f"{settings.data}:{DATA}:ro"] if settings.data else []
    template = _container_template(
        "docker", settings, pool, _from_worker(*secrets), networks=[settings.network], volumes=volumes, auto_remove=True
    )

    container: dict[str, Any] = {"init": True, "cap_drop": ["ALL"], "security_opt": ["no-new-privileges:true"]}
    if settings.on_gpus(pool):
        # NCCL passes gradients through shared memory, of which a container has 64 MB by default.
        container |= {"device_requests": [{"count": "{{ gpus }}", "capabilities": [["gpu"]]}], "shm_size": "2g"}
    template["job_configuration"]["container_create_kwargs"] = container
    del template["variables"]["properties"]["container_create_kwargs"]
    return template


def kubernetes_template(pool: Pool, job: Mapping[str, str]) -> Template:
    settings = KubernetesSettings.parse(job)
    template = _container_template(
        "kubernetes",
        settings,
        pool,
        {"PREFECT_API_AUTH_STRING": None},  # Or else the worker writes its own into the Job, in the clear.
        namespace=settings.namespace,
        finished_job_ttl=24 * 3600,
        cpu_request="100m" if pool is Pool.ORCHESTRATOR else "1",
        memory_request={Pool.ORCHESTRATOR: "1Gi", Pool.CPU: "2Gi", Pool.GPU: "8Gi"}[pool],
    )
    pod = template["job_configuration"]["job_manifest"]["spec"]["template"]["spec"]
    [container] = pod["containers"]

    pod["automountServiceAccountToken"] = False
    pod["securityContext"] = {
        "runAsNonRoot": True,
        "runAsUser": USER,
        "fsGroup": USER,
        "fsGroupChangePolicy": "OnRootMismatch",
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    container["securityContext"] = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}

    secrets: dict[str, dict[str, Any]] = {
        name: {"name": PASSWORDS, "key": name} for name in ("PREFECT_API_AUTH_STRING", "MLFLOW_TRACKING_PASSWORD")
    }
    if pool in NEED_TOKEN:
        secrets["HF_TOKEN"] = {"name": TOKEN, "key": "token", "optional": True}
    if pool is Pool.CPU:
        secrets[KEY_VARIABLE] = {"name": ENDPOINT_KEY, "key": "key", "optional": True}
    container["env"] = [{"name": name, "valueFrom": {"secretKeyRef": key}} for name, key in secrets.items()]

    def mount(name: str, path: str, source: dict[str, Any]) -> None:
        pod.setdefault("volumes", []).append({"name": name, **source})
        container.setdefault("volumeMounts", []).append({"name": name, "mountPath": path})

    # Only the GPU pool has the claim, since most volumes attach to one node at a time.
    claimed = {"persistentVolumeClaim": {"claimName": settings.cache}}
    mount("cache", CACHE, claimed if pool is Pool.GPU else {"emptyDir": {}})
    if settings.data:
        mount("data", DATA, {"persistentVolumeClaim": {"claimName": settings.data, "readOnly": True}})
    if settings.on_gpus(pool):
        mount("shared-memory", "/dev/shm", {"emptyDir": {"medium": "Memory"}})
        container["resources"]["limits"]["nvidia.com/gpu"] = "{{ gpus }}"
        pod["tolerations"] = [{"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}]
        if settings.runtime_class:
            pod["runtimeClassName"] = settings.runtime_class
    return template


def _container_template(
    workers: str, settings: ContainerSettings, pool: Pool, environment: Mapping[str, str | None], **defaults: Any
) -> Template:
    worker = BaseWorker.get_worker_class_from_type(workers)
    if worker is None:
        raise InputError(f"These workers need prefect-{workers}. In GDLLM's folder, run `pip install '.[{workers}]'`.")
    template = worker.get_default_base_job_template()
    if settings.on_gpus(pool):
        # A variable, so that one flow run can ask for another number.
        gpus = {"title": "GPUs", "type": "integer", "minimum": 1, "default": settings.gpus}
        template["variables"]["properties"]["gpus"] = gpus
    environment = {**JOB_ENVIRONMENT, **_from_worker("MLFLOW_TRACKING_URI", "MLFLOW_TRACKING_USERNAME"), **environment}
    return _with_defaults(template, image=settings.image(pool), env=environment, **defaults)


def _from_worker(*names: str) -> dict[str, str]:
    """Placeholders that a worker fills from its own environment, as it starts a job."""
    return {name: f"{{{{ ${name} }}}}" for name in names}


def _with_defaults(template: Template, **defaults: Any) -> Template:
    for name, value in defaults.items():
        template["variables"]["properties"][name]["default"] = value
    return template


# Keyed by Prefect's name for the worker type. Each function is given the `--job` settings.
TEMPLATES: dict[str, Callable[[Pool, Mapping[str, str]], Template]] = {
    "process": process_template,
    "docker": docker_template,
    "kubernetes": kubernetes_template,
}
