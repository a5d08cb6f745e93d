"""Sparing the last layer the tokens that no pair reads."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from transformers import GradientCheckpointingLayer


class LastLayer:
    """Runs the feed-forward block of a packed network's last layer only on `wanted`, and leaves the rest zero."""

    wanted: Tensor  # distinct indices into the batch's tokens; set before each batch

    def __init__(self, network: nn.Module) -> None:
        *_, layer = (module for module in network.modules() if isinstance(module, GradientCheckpointingLayer))
        module, method = (layer.mlp, "forward") if hasattr(layer, "mlp") else (layer, "feed_forward_chunk")
        setattr(module, method, partial(self._only_wanted, getattr(module, method)))

    def _only_wanted(self, function: Callable[[Tensor], Tensor], hidden: Tensor) -> Tensor:
        """hidden: [1, tokens, width]"""
        return hidden.new_zeros(hidden.shape).index_copy(1, self.wanted, function(hidden.index_select(1, self.wanted)))
