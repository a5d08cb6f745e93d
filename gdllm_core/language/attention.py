"""Attention for packed batches, plugged into Transformers' attention interface.

The network sees one row of distinct tokens, so its linear layers spend nothing on padding or on a shared prefix.
Only attention lays the tokens out as sequences again.
"""

from dataclasses import dataclass
from typing import Any

import torch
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
    lengths: list[int]  # [B]
    added: list[int]  # [B], how many tokens at the end of each sequence are not in the one before

    def spread(self, values: Tensor) -> Tensor:
        """[T, ...] -> [B, L, ...]"""
        return values.index_select(0, self.paths.flatten()).view(*self.paths.shape, *values.shape[1:])

    def collect(self, values: Tensor) -> Tensor:
        """[B, L, ...] -> [T, ...]"""
        return values.flatten(0, 1).index_select(0, self.homes)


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
    attend = attend_in_turn if query.device.type == "cpu" else attend_at_once
    query, key, value = (x.squeeze(0).transpose(0, 1) for x in (query, key, value))
    return attend(query, key, value, layout, bool(module.is_causal), scaling).unsqueeze(0), None


def attend_at_once(query: Tensor, key: Tensor, value: Tensor, layout: Layout, causal: bool, scale: float) -> Tensor:
    """One fused kernel over the padded sequences: on a GPU, launches cost more than padding."""
    # Padding is on the right, where no causal query looks, and the fastest kernel takes no mask.
    mask = None if causal else layout.present[:, None, None, :]
    return layout.collect(_attend(layout.spread(query), layout.spread(key), layout.spread(value), mask, causal, scale))


def attend_in_turn(query: Tensor, key: Tensor, value: Tensor, layout: Layout, causal: bool, scale: float) -> Tensor:
    """One call a sequence, for just the tokens that it adds: on a CPU, padding costs more than calls."""
    if layout.added != layout.lengths:
        seen = layout.paths[layout.present]
        key, value = key.index_select(0, seen), value.index_select(0, seen)
    longest = max(layout.lengths)
    future = query.new_full((longest, longest), -torch.inf).triu_(1) if causal else None
    mixed = []
    for q, k, v in zip(query.split(layout.added), key.split(layout.lengths), value.split(layout.lengths), strict=True):
        if len(q):
            # The queries are the sequence's last tokens, so they take the last rows of its causal mask.
            mask = None if future is None else future[len(k) - len(q) : len(k), : len(k)]
            mixed.append(_attend_to_one(q, k, v, mask, scale))
    return torch.cat(mixed)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, causal: bool, scale: float) -> Tensor:
    """All are [sequences, tokens, heads, width]."""
    grouped = query.shape[2] != key.shape[2]
    query, key, value = (x.transpose(1, 2) for x in (query, key, value))
    mixed = scaled_dot_product_attention(query, key, value, mask, is_causal=causal, scale=scale, enable_gqa=grouped)
    return mixed.transpose(1, 2)


def _attend_to_one(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float) -> Tensor:
    """All are [tokens, heads, width]. In bf16 on a CPU, two plain products beat the fused kernel by far."""
    if query.dtype != torch.bfloat16:
        return _attend(query[None], key[None], value[None], mask, False, scale).squeeze(0)
    tokens, heads, width = query.shape
    # The heads that share a key are stacked as further queries.
    scores = (query * scale).transpose(0, 1).reshape(key.shape[1], -1, width) @ key.permute(1, 2, 0)
    if mask is not None:
        scores = (scores.view(heads, tokens, -1) + mask).view_as(scores)
    return (scores.softmax(dim=2) @ value.transpose(0, 1)).view(heads, tokens, width).transpose(0, 1)


AttentionInterface.register(PACKED_ATTENTION, packed_attention)
