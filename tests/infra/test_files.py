"""The deployment files, checked without starting anything."""

import re
import stat

import pytest
import yaml

from tests.infra.compose import checkout, make, read_config
from tests.infra.programs import ROOT, run

SERVICES = yaml.safe_load((ROOT / "infra" / "compose.yaml").read_text())["services"]


def test_passwords_are_generated_once_and_kept_private(tmp_path):
    files = [checkout(tmp_path / name) / "infra" / ".env" for name in ("one", "other")]
    for file in files:
        make(file.parents[1], "infra/.env")
    texts = [file.read_text() for file in files]
    assert len(set(re.findall(r"[0-9a-f]{48}", "".join(texts)))) == 14
    assert stat.S_IMODE(files[0].stat().st_mode) == 0o600
    make(tmp_path / "one", "infra/.env")
    assert files[0].read_text() == texts[0]


@pytest.mark.parametrize(("store", "package"), [("postgres", "postgresql"), ("s3", "seaweedfs")])
def test_compose_kubernetes_and_the_tests_run_the_same_store(store, package):
    _, workload = yaml.safe_load_all((ROOT / "infra" / "kubernetes" / f"{store}.yaml").read_text())
    [container] = workload["spec"]["template"]["spec"]["containers"]
    assert container["image"] == SERVICES[store]["image"]
    assert container.get("args") == SERVICES[store].get("command")
    version = re.search(r":([\d.]+)", container["image"])[1]
    assert f"{package}={version}" in yaml.safe_load((ROOT / "infra" / "tools.yaml").read_text())["dependencies"]


def test_only_the_servers_are_published_and_only_on_loopback():
    ports = {name: service["ports"] for name, service in SERVICES.items() if "ports" in service}
    assert ports.keys() == {"prefect", "mlflow"}
    assert all(port.startswith("127.0.0.1:") for published in ports.values() for port in published)


@pytest.mark.slow
def test_compose_refuses_to_start_without_passwords(tmp_path):
    result = read_config(checkout(tmp_path), check=False)
    assert result.returncode
    assert "run make stack" in result.stderr


@pytest.mark.slow
def test_the_workflow_and_the_scripts_pass_their_linters():
    assert run("actionlint", cwd=ROOT).stdout == ""
    scripts = [script for folder in ("docker", "infra", "tests/infra") for script in (ROOT / folder).glob("*.sh")]
    assert run("shellcheck", *scripts).stdout == ""
