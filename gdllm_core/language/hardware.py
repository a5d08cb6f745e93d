"""What each `auto` in the hardware settings means on this machine."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from gdllm_core.errors import InputError
from gdllm_core.language.settings import HardwareSettings


def choose_dtype(hardware: HardwareSettings, device: torch.device) -> torch.dtype:
    """bf16 only where there are instructions for it: emulated, it is several times slower than fp32."""
    if hardware.precision != "auto":
        return torch.bfloat16 if hardware.precision == "bf16" else torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def token_budget(hardware: HardwareSettings, device: torch.device) -> int:
    """Enough tokens a batch to fill the device, and on a CPU few enough to stay in its cache."""
    return hardware.batch_tokens or (1024 if device.type == "cpu" else 4096)


def token_multiple(dtype: torch.dtype, device: torch.device) -> int:
    """A CPU's bf16 kernels are compiled for each shape, so batches are rounded up to few distinct lengths."""
    return 16 if device.type == "cpu" and dtype == torch.bfloat16 else 1


def keep_freed_memory() -> None:
    """Have glibc reuse one batch's activations for the next, rather than unmap them and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, -1)


@contextmanager
def explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            "The GPU ran out of memory. Lower hardware.batch_tokens (try 1024), keep hardware.gradient_checkpointing "
            "at auto or true, or choose a smaller model: its weights alone take 2 bytes a parameter in bf16."
        ) from error
