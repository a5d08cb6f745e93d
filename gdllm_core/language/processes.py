"""Running one function on several devices at once, a process each."""

import multiprocessing
import os
import socket
import tempfile
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch.multiprocessing.spawn import ProcessRaisedException, start_processes

from gdllm_core.errors import GdllmError, InputError
from gdllm_core.language.hardware import explaining_out_of_memory
from gdllm_core.monitor import Monitor

Work = Callable[[Accelerator, Monitor], None]


def run_on_devices(work: Work, processes: int, monitor: Monitor) -> None:
    """Call `work` here, or in `processes` new processes of which the first reports to `monitor`."""
    if processes == 1:
        with explaining_out_of_memory():
            return work(Accelerator(), monitor)
    if 0 < (gpus := torch.cuda.device_count()) < processes:
        raise InputError(f"hardware.processes is {processes}, but only {gpus} GPUs are visible.")
    calls, theirs = multiprocessing.Pipe()
    failures = multiprocessing.get_context("spawn").SimpleQueue()
    threads = max(1, torch.get_num_threads() // processes)
    meeting = tempfile.TemporaryDirectory()
    arguments = (work, processes, Path(meeting.name, "store"), threads, theirs, failures)
    children = start_processes(_child, arguments, nprocs=processes, join=False)
    try:
        while not children.join(timeout=0):
            if calls.poll(0.05):
                method, values = calls.recv()
                getattr(monitor, method)(*values)
                calls.send(None)
    except ProcessRaisedException:
        if failures.empty():
            raise
        raise failures.get() from None
    finally:
        for child in children.processes:
            child.kill()
            child.join()
        meeting.cleanup()


def _child(rank: int, work: Work, processes: int, store: Path, threads: int, calls: Connection, failures: Any) -> None:
    place = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": processes, "LOCAL_WORLD_SIZE": processes}
    os.environ.update({name: str(value) for name, value in place.items()}, OMP_NUM_THREADS=str(threads))
    # The processes meet in a file and talk over loopback. By default they would listen to the network.
    _, loopback = socket.if_nameindex()[0]
    os.environ.update(GLOO_SOCKET_IFNAME=loopback, NCCL_SOCKET_IFNAME=loopback)
    torch.set_num_threads(threads)
    on_cpu = not torch.cuda.is_available()
    torch.distributed.init_process_group("gloo" if on_cpu else "nccl", store.as_uri(), rank=rank, world_size=processes)
    accelerator = Accelerator(cpu=on_cpu)
    try:
        with explaining_out_of_memory():
            work(accelerator, _Relay(calls) if accelerator.is_main_process else Monitor())
    except GdllmError as error:
        failures.put(error)
        raise
    accelerator.wait_for_everyone()
    accelerator.end_training()


class _Relay(Monitor):
    """Has the parent's monitor take each call, and waits until it has."""

    def __init__(self, calls: Connection) -> None:
        self._calls = calls

    def progress(self, activity: str, done: int, total: int) -> None:
        self._call("progress", activity, done, total)

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        self._call("metrics", step, values)

    def checkpoint(self, file: Path) -> None:
        self._call("checkpoint", file)

    def _call(self, method: str, *values: object) -> None:
        self._calls.send((method, values))
        self._calls.recv()
