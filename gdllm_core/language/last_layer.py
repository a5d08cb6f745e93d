"""Sparing the last layer the tokens that no pair reads."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from gdllm_core.language.backbone import layers_of

# Attention needs every token's key and value, but only the wanted tokens' queries and outputs.
PROJECTIONS = ("self.query", "attention.output.dense", "q_proj", "o_proj")


class LastLayer:
    """Runs what it can of a packed network's last layer only on `wanted`, and leaves the rest zero."""

    wanted: Tensor  # distinct indices into the batch's tokens; set before each batch

    def __init__(self, network: nn.Module) -> None:
        layer = layers_of(network)[-1]
        spared = [(layer.mlp, "forward") if hasattr(layer, "mlp") else (layer, "feed_forward_chunk")]
        # A base layer is called only once its adapter has been merged into it, for scoring.
        projections = (own for name, own in layer.named_modules() if name.endswith(PROJECTIONS))
        spared += [(getattr(own, "base_layer", own), "forward") for own in projections]
        for module, method in spared:
            setattr(module, method, partial(self._only_wanted, getattr(module, method)))

    def _only_wanted(self, function: Callable[[Tensor], Tensor], hidden: Tensor) -> Tensor:
        """hidden: [1, tokens, width]"""
        outputs = function(hidden.index_select(1, self.wanted))
        return outputs.new_zeros(*hidden.shape[:2], outputs.shape[2]).index_copy(1, self.wanted, outputs)
