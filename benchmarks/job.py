"""What both sides of a benchmark are given, and how they are timed."""

import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any, Literal, TypeVar, get_args

import numpy as np
import torch
from transformers import AutoConfig, PreTrainedConfig

from gdllm_core.language.hardware import choose_dtype
from gdllm_core.settings import Settings

T = TypeVar("T")
Task = Literal["training", "scoring"]
TASKS: tuple[Task, ...] = get_args(Task)

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

# The published shapes, for timing with random weights on a machine that does not have the real ones.
SHAPES: dict[str, dict[str, Any]] = {
    "llama-3.1-8b": {
        "model_type": "llama",
        "vocab_size": 128256,
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
    },
    "qwen2.5-7b": {
        "model_type": "qwen2",
        "vocab_size": 152064,
        "hidden_size": 3584,
        "intermediate_size": 18944,
        "num_hidden_layers": 28,
        "num_attention_heads": 28,
        "num_key_value_heads": 4,
    },
}


@dataclass(frozen=True)
class Job:
    settings: Settings
    shape: str | None = None  # random weights in this shape; `settings.model` then gives only the tokenizer

    @property
    def dtype(self) -> torch.dtype:
        return choose_dtype(self.settings.hardware, DEVICE)

    def config(self) -> PreTrainedConfig:
        config: PreTrainedConfig = (
            AutoConfig.for_model(**SHAPES[self.shape])
            if self.shape
            else AutoConfig.from_pretrained(self.settings.model)
        )
        return config


@dataclass(frozen=True)
class Timing:
    """One pass over the training pairs, extrapolated by tokens from a sample of its batches."""

    pairs: int
    tokens: int
    tokens_per_second: float
    flops_per_token: float = 0.0

    @property
    def seconds(self) -> float:
        return self.tokens / self.tokens_per_second

    @property
    def pairs_per_second(self) -> float:
        return self.pairs / self.seconds


def sample(sizes: Sequence[int], tokens: int) -> list[int]:
    """Random batches that add up to `tokens`, or all of them."""
    order = np.random.default_rng(0).permutation(len(sizes))
    enough = np.searchsorted(np.cumsum(np.array(sizes)[order]), tokens) + 1
    return [int(i) for i in order[:enough]]


def clock() -> float:
    if DEVICE.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def matmul_rate(dtype: torch.dtype) -> float:
    """The best FLOP/s seen in multiplying two large square matrices."""
    size = 8192 if DEVICE.type == "cuda" else 2048
    a, b, out = torch.randn(3, size, size, dtype=dtype, device=DEVICE)
    times = [clock()]
    for _ in range(12):
        torch.mm(a, b, out=out)
        times.append(clock())
    return float(2 * size**3 / np.diff(times).min())


def in_own_process(function: Callable[..., T], *arguments: object) -> tuple[T, float]:
    """The function's result, and the peak memory in GB: the GPU's if there is one."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., T], *arguments: object) -> tuple[T, float]:
    result = function(*arguments)
    if DEVICE.type == "cuda":
        return result, torch.cuda.max_memory_reserved() / 1e9
    return result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
