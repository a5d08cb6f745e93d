"""Attention for packed batches, plugged into Transformers' attention interface.

The network sees one row of distinct tokens, so its linear layers spend nothing on padding or on a shared prefix.
Only attention lays the tokens out as sequences again.
"""

from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

PACKED_ATTENTION = "gdllm_packed"


@dataclass(frozen=True, slots=True)
class Layout:
    """How T distinct tokens form B right-padded sequences of at most L."""

    paths: Tensor  # [B, L], indices into T
    present: Tensor  # [B, L], false on padding
    homes: Tensor  # [T], where each token first stands, as an index into B * L

    def spread(self, values: Tensor) -> Tensor:
        """[T, ...] -> [B, L, ...]"""
        if len(self.paths) == 1:
            return values[None]
        return values.index_select(0, self.paths.flatten()).unflatten(0, self.paths.shape)

    def collect(self, values: Tensor) -> Tensor:
        """[B, L, ...] -> [T, ...]"""
        return values[0] if len(self.paths) == 1 else values.flatten(0, 1).index_select(0, self.homes)


def packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    layout: Layout,
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    """query, key, value: [1, heads, T, width] -> [1, T, heads, width]"""
    query, key, value = (layout.spread(x[0].transpose(0, 1)).transpose(1, 2) for x in (query, key, value))
    causal = bool(module.is_causal)
    # Padding is on the right, where no causal query looks, and without a mask a GPU takes its fastest kernel.
    mask = None if causal or len(query) == 1 else layout.present[:, None, None, :]
    grouped = query.shape[1] != key.shape[1]
    mixed = scaled_dot_product_attention(query, key, value, mask, is_causal=causal, scale=scaling, enable_gqa=grouped)
    return layout.collect(mixed.transpose(1, 2))[None], None


AttentionInterface.register(PACKED_ATTENTION, packed_attention)
