"""The Compose file as Compose reads it, and its services on a `Host`."""

import json
import shutil
from graphlib import TopologicalSorter

from tests.infra.host import Container
from tests.infra.programs import ROOT, run


def checkout(folder):
    """A copy of infra/ without the developer's passwords."""
    shutil.copytree(ROOT / "infra", folder / "infra", ignore=shutil.ignore_patterns(".env*"))
    return folder


def make(folder, target, **environment):
    return run("make", "--file", "infra/infra.mk", target, cwd=folder, environment=environment)


def read_config(folder, check=True, **settings):
    environment = {"HOME": str(folder), "DOCKER_HOST": f"unix://{folder}/none.sock", **settings}
    command = ["docker-compose", "--file", folder / "infra" / "compose.yaml", "config", "--format", "json"]
    result = run(*command, environment=environment, check=check)
    return json.loads(result.stdout) if check else result


def container_of(name, service):
    mounts = {
        volume["target"]: (volume["source"] if volume["type"] == "bind" else None, volume.get("read_only", False))
        for volume in service.get("volumes", [])
    }
    command = (service.get("entrypoint") or []) + (service.get("command") or [])
    user = int(service["user"].split(":")[0]) if "user" in service else None
    return Container(name, service["image"], command, service["environment"], mounts, user)


def up(host, services):
    """Starts each service once those that it depends on are healthy or complete."""
    needs = {name: service.get("depends_on", {}) for name, service in services.items()}
    for name in TopologicalSorter(needs).static_order():
        for other, need in needs[name].items():
            if need["condition"] == "service_healthy":
                test = services[other]["healthcheck"]["test"][1:]
                host.wait_until(other, lambda other=other, test=test: host.execute(other, test).returncode == 0)
            else:
                assert host.started[other][1].wait() == 0, host.log(other)
        host.start(container_of(name, services[name]))
