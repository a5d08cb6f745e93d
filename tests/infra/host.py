"""Containers without an engine: processes that each have their own files, user, environment and loopback address."""

import re
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import httpx

from tests.infra.image import Image
from tests.infra.programs import TOOLS
from tests.pipeline.harness import eventually

SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/ssl", "/etc/alternatives", "/etc/ld.so.cache", "/sys"]
SERVERS = ["postgres", "s3", "prefect", "mlflow"]
POSTGRES_ENTRYPOINT = Path(__file__).with_name("postgres-entrypoint.sh")


@dataclass
class Container:
    name: str
    image: str
    command: list
    environment: dict
    mounts: dict = field(default_factory=dict)  # path inside → (path outside, or None for a new volume; read-only)
    user: int | None = None


class Host:
    """Servers keep their own ports and names. In a command, 0.0.0.0 and 127.0.0.1 become the container's address."""

    def __init__(self, folder, gdllm):
        self.folder = folder
        self.images = {
            "gdllm": gdllm,
            "postgres": Image(TOOLS, 0, "/home/postgres", entrypoint=("sh", POSTGRES_ENTRYPOINT)),
            "chrislusf/seaweedfs": Image(TOOLS, 0, "/home/seaweed"),
        }
        network = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(250)}"
        self.addresses = {name: f"{network}.{number}" for number, name in enumerate(SERVERS, 1)}
        self.started = {}
        self._numbers = count()
        self._starter = ThreadPoolExecutor(1)  # A container dies with the thread that started it.

    def start(self, container):
        image = self.images[container.image.partition(":")[0]]
        command = self._sandboxed(container, container.command or image.entrypoint)
        with (self.folder / f"{container.name}.log").open("a") as log:
            process = self._starter.submit(subprocess.Popen, command, stdout=log, stderr=log, env={}).result()
        self.started[container.name] = container, process
        return process

    def complete(self, container):
        assert self.start(container).wait() == 0, self.log(container.name)

    def execute(self, name, command):
        """Runs a command as the named container would."""
        command = self._sandboxed(replace(self.started[name][0], mounts={}), command)
        return subprocess.run(command, capture_output=True, text=True, env={}, timeout=1800)

    def wait_until(self, name, ready):
        process = self.started[name][1]
        eventually(lambda: process.poll() is not None or ready(), every=2)
        assert process.poll() is None, self.log(name)

    def request(self, name, port, path, method="GET", **options):
        """As from a browser, through a published or forwarded port."""
        headers = {"Host": f"127.0.0.1:{port}", **options.pop("headers", {})}
        url = f"http://{self.addresses[name]}:{port}{path}"
        return httpx.request(method, url, headers=headers, timeout=120, trust_env=False, **options)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def stop(self, *names):
        for name in names or list(self.started):
            process = self.started[name][1]
            process.kill()
            process.wait()

    def _sandboxed(self, container, command):
        image = self.images[container.image.partition(":")[0]]
        user = container.user or image.user
        assert user, f"{container.name} would run as root"
        own = self.folder / f"{container.name}-{next(self._numbers)}"
        own.mkdir()
        address = self.addresses.get(container.name, "127.0.0.1")
        etc = {
            "hosts": "".join(f"{ip} {name}\n" for name, ip in {**self.addresses, "localhost": address}.items()),
            "nsswitch.conf": "hosts: files\n",  # No name outside the stack resolves.
            "passwd": f"user:x:{user}:{user}::{image.home}:/bin/sh\n",
        }

        sandbox = [TOOLS / "bin" / "bwrap", "--die-with-parent", "--unshare-user", "--unshare-pid", "--unshare-ipc"]
        sandbox += ["--uid", user, "--gid", user, "--proc", "/proc", "--dev", "/dev"]
        sandbox += ["--tmpfs", "/tmp", "--tmpfs", image.home, "--chdir", image.home]
        for path in (*SYSTEM, sys.base_prefix, image.prefix, POSTGRES_ENTRYPOINT):
            sandbox += ["--ro-bind-try", path, path]
        for name, text in etc.items():
            (own / name).write_text(text)
            sandbox += ["--ro-bind", own / name, f"/etc/{name}"]
        for inside, (outside, read_only) in container.mounts.items():
            if outside is None:
                (outside := own / inside.replace("/", "_")).mkdir()
            sandbox += ["--ro-bind" if read_only else "--bind", outside, inside]
        basics = {"PATH": f"{image.prefix}/bin:/usr/bin:/bin", "HOME": image.home, "ADDRESS": address}
        for name, value in {**basics, "OMP_NUM_THREADS": 1, **image.environment, **container.environment}.items():
            sandbox += ["--setenv", name, value]
        command = [re.sub(r"0\.0\.0\.0|127\.0\.0\.1", address, str(word)) for word in command]
        return [*map(str, sandbox), "--remount-ro", "/", *command]
