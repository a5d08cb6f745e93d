"""How every graph network is run and stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from gdllm_core.errors import InputError


@contextmanager
def one_thread() -> Iterator[None]:
    """The tensors are small, and one thread sums in the same order however many cores there are."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def save_weights(network: nn.Module, folder: Path) -> None:
    (folder / "network.safetensors").write_bytes(save(network.state_dict()))


def load_weights(network: nn.Module, folder: Path) -> None:
    weights = folder / "network.safetensors"
    try:
        network.load_state_dict(load_file(weights))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{weights} is missing or damaged. Copy the whole model folder again. {error}") from error
