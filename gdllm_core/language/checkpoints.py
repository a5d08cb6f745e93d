"""Where training stands, in one safetensors file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer


@dataclass(slots=True)
class TrainingState:
    """The order of the data follows from the seed and nothing else is random, so no generator is stored."""

    step: int = 0
    best_score: float = -1.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def save(self, file: Path, weights: Mapping[str, nn.Parameter], optimizer: Optimizer) -> None:
        tensors = {"step": torch.tensor(self.step), "best_score": torch.tensor(self.best_score, dtype=torch.float64)}
        tensors |= {f"best/{name}": value for name, value in self.best_weights.items()}
        for name, parameter in weights.items():
            tensors[f"weight/{name}"] = parameter.detach()
            tensors |= {f"optimizer/{name}/{part}": value for part, value in optimizer.state[parameter].items()}
        save_file(tensors, file)

    @classmethod
    def restore(cls, file: Path, weights: Mapping[str, nn.Parameter], optimizer: Optimizer) -> Self:
        """Also puts `weights` and `optimizer` back as they were."""
        tensors = {name: value.clone() for name, value in load_file(file).items()}
        state = cls(int(tensors.pop("step")), float(tensors.pop("best_score")))
        for key, value in tensors.items():
            match key.split("/"):
                case "best", name:
                    state.best_weights[name] = value
                case "weight", name:
                    weights[name].data.copy_(value)
                case "optimizer", name, part:
                    optimizer.state[weights[name]][part] = value.to(weights[name].device)
        return state
