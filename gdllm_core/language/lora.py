"""PEFT's LoRA adapters, computed with fewer passes over memory."""

from functools import partial
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import Linear as LoraLinear
from torch import Tensor, nn
from torch.nn.functional import linear
from transformers import PreTrainedModel

SCALE = 2  # alpha / rank


def adapt(network: PreTrainedModel, rank: int) -> PeftModel:
    """`network`, frozen, with an fp32 adapter on every linear layer."""
    adapted = get_peft_model(network, LoraConfig(r=rank, lora_alpha=SCALE * rank, target_modules="all-linear"))
    assert isinstance(adapted, PeftModel)
    for layer in adapted.modules():
        if isinstance(layer, LoraLinear) and type(layer.base_layer) is nn.Linear:
            layer.forward = partial(_forward, layer)  # type: ignore[method-assign]
    return adapted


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
