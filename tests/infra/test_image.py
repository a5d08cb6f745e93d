import json
import os
import shutil
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from gdllm_flows import workers
from gdllm_tasks import QUIET_ENVIRONMENT
from tests.infra.host import Container
from tests.infra.image import context, environment, instructions, last
from tests.infra.programs import ROOT, run


def pins(*files):
    lines = [line for file in files for line in (ROOT / file).read_text().splitlines() if line[0] not in "#-"]
    return {canonicalize_name(name): version for name, version in (line.split("==") for line in lines)}


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_pins_satisfy_the_project_and_match_development(device):
    pinned = pins("docker/requirements.txt", f"docker/torch-{device}.txt")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in ("docker", "kubernetes", "server") for line in project["optional-dependencies"][extra]]
    developed = [f"{name}=={version}" for name, version in pins("constraints.txt").items() if name in pinned]
    for need in map(Requirement, project["dependencies"] + extras + developed):
        version = pinned.get(canonicalize_name(need.name))
        assert version and need.specifier.contains(version), f"The images lack {need}. Run `make lock`."


def test_the_cpu_image_has_no_gpu_library():
    pinned = pins("docker/requirements.txt", "docker/torch-cpu.txt")
    assert pinned["torch"].endswith("+cpu")
    assert [name for name in pinned if name.startswith(("nvidia", "cuda", "triton"))] == []


def test_code_is_copied_after_every_dependency_is_installed():
    steps = instructions()
    installs = [number for number, (_, argument) in enumerate(steps) if "--requirement" in argument]
    assert len(installs) == 2
    assert max(installs) < steps.index(("COPY", ". ."))


def test_the_image_is_what_the_job_templates_assume():
    assert last("USER") == f"{workers.USER}:{workers.USER}"
    assert last("VOLUME") == environment()["HF_HOME"] == workers.CACHE
    assert environment()["GDLLM_CORPORA"] == workers.DATA
    for name in ("DO_NOT_TRACK", "MLFLOW_DISABLE_TELEMETRY", "PREFECT_SERVER_ANALYTICS_ENABLED"):
        assert environment()[name] == QUIET_ENVIRONMENT[name]


def test_the_build_context_holds_the_package_and_nothing_private():
    folders = {path.partition("/")[0] for path in context() if "/" in path}
    assert folders == {"cli", "docker", "flows", "gdllm_core", "tasks"}
    assert [path for path in context() if "__pycache__" in path] == []


@pytest.mark.slow
def test_the_installed_image_answers_and_has_exactly_its_pins(image, host):
    host.complete(Container("default", "gdllm:cpu", json.loads(last("CMD")), {}))
    assert "register" in host.log("default")
    listed = run(image.prefix / "bin" / "pip", "list", "--format", "json", "--exclude", "pip", "--exclude", "gdllm")
    installed = {canonicalize_name(package["name"]): package["version"] for package in json.loads(listed.stdout)}
    assert installed == pins("docker/requirements.txt", "docker/torch-cpu.txt")


@pytest.mark.slow
def test_resolving_again_changes_no_pin(tmp_path):
    """It reads the CUDA wheels' metadata, and downloads none of them."""
    for path in [*context(), "constraints.txt", "docker/lock.sh", "docker/requirements.in"]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, tmp_path / path)
    shell = {name: value for name, value in os.environ.items() if name != "PATH"}
    run(tmp_path / "docker" / "lock.sh", "--python", sys.executable, environment=shell)
    for file in ("requirements.txt", "torch-cpu.txt", "torch-cuda.txt"):
        assert (tmp_path / "docker" / file).read_text() == (ROOT / "docker" / file).read_text()
