"""The servers and workers of `gdllm up`, as processes that end with it."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from gdllm_core.errors import GdllmError
from gdllm_core.home import home
from gdllm_flows.servers import listening

log = logging.getLogger(__name__)

HOST = "127.0.0.1"

# -P keeps the current folder off the import path, where a user's file could shadow a library.
PYTHON = (sys.executable, "-P", "-m")


@dataclass(slots=True)
class Service:
    name: str
    command: Sequence[str]  # a module and its arguments
    environment: Mapping[str, str]
    port: int | None = None
    keeper: subprocess.Popen[bytes] = field(init=False)

    @property
    def log_file(self) -> Path:
        return home() / "logs" / f"{self.name}.log"

    def start(self) -> None:
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("ab") as output:
            # In a session of its own, so that Ctrl-C does not stop the servers before the workers.
            self.keeper = subprocess.Popen(
                [*PYTHON, "gdllm_flows.keeper", *PYTHON, *self.command],
                env={**os.environ, **self.environment},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def wait_until_listening(self) -> None:
        while self.port and not listening(HOST, self.port):
            if self.keeper.poll() is not None:
                raise GdllmError(f"The {self.name} server did not start. Its log is {self.log_file}.")
            time.sleep(0.2)

    def restart_if_dead(self) -> None:
        if self.keeper.poll() is not None:
            log.warning("%s stopped, and is being started again. Its log is %s.", self.name, self.log_file)
            self.release()
            self.start()

    def release(self) -> None:
        """Tells the keeper to end the service."""
        if self.keeper.stdin:
            self.keeper.stdin.close()


@contextmanager
def running(services: Sequence[Service]) -> Iterator[None]:
    started = []
    try:
        for service in services:
            service.start()
            started.append(service)
        yield
    finally:
        for service in started:
            service.release()
        for service in started:
            service.keeper.wait()
