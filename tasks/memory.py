"""The most memory that a stage holds."""

import ctypes
import gc
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

SAMPLE_SECONDS = 0.25
HOST, GPU = "peak_memory_gb", "peak_gpu_memory_gb"


@contextmanager
def peak_memory(of_a_model: bool) -> Iterator[dict[str, float]]:
    """Filled by the end of the block: resident memory with that of child processes, and this process's GPU memory."""
    torch = sys.modules.get("torch")
    if of_a_model and torch:
        # What an earlier model left behind in this process must not count towards this one.
        gc.collect()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
        if torch.cuda.is_initialized():
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()

    peaks, done = {HOST: _resident()}, threading.Event()

    def watch() -> None:
        while not done.wait(SAMPLE_SECONDS):
            peaks[HOST] = max(peaks[HOST], _resident())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
    if of_a_model and torch and torch.cuda.is_initialized():
        peaks[GPU] = torch.cuda.max_memory_reserved() / 1e9


def _resident() -> float:
    total, process = 0, psutil.Process()
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total / 1e9
