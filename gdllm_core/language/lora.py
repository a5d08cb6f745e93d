"""PEFT's LoRA adapters, computed with fewer passes over memory."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from transformers import PreTrainedModel

SCALE = 2  # alpha / rank


def adapt(network: PreTrainedModel, rank: int) -> nn.Module:
    """`network`, frozen, with an fp32 adapter on every linear layer."""
    from peft import LoraConfig, get_peft_model  # Slow to import, and scoring does without it.
    from peft.tuners.lora import Linear as LoraLinear

    adapted = get_peft_model(network, LoraConfig(r=rank, lora_alpha=SCALE * rank, target_modules="all-linear"))
    for layer in adapted.modules():
        if isinstance(layer, LoraLinear) and type(layer.base_layer) is nn.Linear:
            layer.forward = partial(_forward, layer)  # type: ignore[method-assign]
    return adapted


def fold(adapter: Mapping[str, Tensor], network: PreTrainedModel) -> None:
    """Add an adapter in PEFT's format to the weights of `network`, which it was trained on."""
    for key, down in adapter.items():
        if key.endswith(".lora_A.weight"):
            layer: Any = network.get_submodule(key.removeprefix("base_model.model.").removesuffix(".lora_A.weight"))
            up = adapter[key.replace(".lora_A.", ".lora_B.")]
            change = SCALE * up.to(network.device) @ down.to(network.device)
            # GPT-2's layers keep their weights transposed.
            layer.weight.data += change if isinstance(layer, nn.Linear) else change.T


def _forward(layer: Any, x: Tensor) -> Tensor:
    base, down, up = layer.base_layer, layer.lora_A["default"], layer.lora_B["default"]
    weights = base.weight, base.bias, down.weight, up.weight
    y: Tensor = _AdaptedLinear.apply(x.flatten(0, -2), *weights)  # type: ignore[no-untyped-call]
    return y.view(*x.shape[:-1], -1)


class _AdaptedLinear(torch.autograd.Function):
    """y = x Wᵀ + b + SCALE · x Aᵀ Bᵀ, with the adapter's term added in place in both directions."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, down: Tensor, up: Tensor) -> Tensor:
        down, up = down.to(x.dtype), up.to(x.dtype)
        low = linear(x, down).mul_(SCALE)
        ctx.save_for_backward(x, low, weight, down, up)
        return linear(x, weight, bias).addmm_(low, up.T)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, None, None, Tensor, Tensor]:
        x, low, weight, down, up = ctx.saved_tensors
        dlow = (dy @ up).mul_(SCALE)
        dx = (dy @ weight).addmm_(dlow, down) if ctx.needs_input_grad[0] else None
        return dx, None, None, dlow.T @ x, (low.T @ dy).T
