"""Starting the real command, and watching what it does."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq

from gdllm_tasks.runs import PARENT

SCRIPTS = Path(sys.executable).parent
STAGES = ["preprocess", "finetune", "export", "train_graph", "evaluate"]


def command(name, *arguments, **environment):
    return subprocess.run(
        [SCRIPTS / name, *map(str, arguments)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=900,
    )


def start(log, *arguments, **environment):
    """`gdllm` in the background, in a process group of its own as in a terminal."""
    with log.open("w") as output:
        return subprocess.Popen(
            [SCRIPTS / "gdllm", *map(str, arguments)],
            env=os.environ | environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(condition, every=0.5, patience=400):
    """The first true value of `condition()`. `patience` only keeps a broken test from hanging."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(every)
    return value


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            living += [process] if process.is_running() and process.status() != psutil.STATUS_ZOMBIE else []
    return living


def rows(store):
    """The pipelines' runs, newest first."""
    return [run for run in store.find({}) if PARENT not in run.data.tags]


def runs_of(store, stage, status=None):
    return [run for run in store.find({}, status) if run.info.run_name == stage]


def predictions(folder):
    return pq.read_table(Path(folder, "predictions.parquet"))
