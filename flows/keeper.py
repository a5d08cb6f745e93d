"""Runs a command until standard input closes, then ends it and everything that it started.

The starter holds the other end of that pipe, so the command ends with the starter even if that one is killed.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil

GRACE_SECONDS = 5


def keep(command: list[str]) -> None:
    service = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    over = threading.Event()

    def until(wait: Callable[[], object]) -> None:
        wait()
        over.set()

    for wait in (lambda: os.read(sys.stdin.fileno(), 1), service.wait):
        threading.Thread(target=until, args=(wait,), daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: over.set())
    over.wait()

    # A Prefect worker can outlive SIGTERM, and its flow runs may be in process groups of their own.
    family = psutil.Process().children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                end(process)
        _, family = psutil.wait_procs(family, timeout=GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(service.pid, signal.SIGKILL)


if __name__ == "__main__":
    keep(sys.argv[1:])
