"""Packing passages into batches of distinct tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gdllm_core.language.attention import Layout
from gdllm_core.language.backbone import Architecture
from gdllm_core.language.encodings import Passage
from gdllm_core.language.tokens import Indices

# Attention works on the padded sequences, which may hold this many times the token budget.
PADDED_ALLOWANCE = 4


@dataclass(frozen=True, slots=True)
class Batch:
    """T distinct tokens and P pairs."""

    tokens: Tensor  # [T]
    positions: Tensor  # [T]
    layout: Layout
    readout: Tensor  # [P, 1 or 2], indices into T
    gaps: Tensor  # [P]
    swapped: Tensor  # [P]
    rows: Indices  # [P]


def pack(
    passages: Iterable[Passage], budget: int, multiple: int, architecture: Architecture, device: torch.device
) -> Iterator[Batch]:
    """Consecutive passages, about `budget` tokens a batch unless one alone is longer, filled up to a `multiple`."""
    for members in _fill(passages, budget, architecture):
        if architecture.packed and (short := -sum(len(p.tokens) - shared for p, shared in members) % multiple):
            like = members[0][0]
            filler = Passage(
                np.zeros(short, np.int64), like.rows[:0], like.readout[:0], like.gaps[:0], like.swapped[:0]
            )
            members.append((filler, 0))
        yield _batch(members, architecture.first_position, device)


def _fill(passages: Iterable[Passage], budget: int, architecture: Architecture) -> Iterator[list[tuple[Passage, int]]]:
    """Each batch's passages, with how many of its first tokens each takes over from the one before.

    Only a decoder shares tokens, since its vectors depend on nothing that follows them.
    """
    padded_budget = budget * (PADDED_ALLOWANCE if architecture.packed else 1)
    members: list[tuple[Passage, int]] = []
    count = longest = 0
    for passage in passages:
        length = len(passage.tokens)
        shared = _common_prefix(members[-1][0].tokens, passage.tokens) if members and architecture.causal else 0
        if members and (count + length - shared > budget or max(longest, length) * (len(members) + 1) > padded_budget):
            yield members
            members, count, longest, shared = [], 0, 0, 0
        members.append((passage, shared))
        count, longest = count + length - shared, max(longest, length)
    if members:
        yield members


def _common_prefix(a: Indices, b: Indices) -> int:
    length = min(len(a), len(b))
    return int(np.argmax(np.append(a[:length] != b[:length], True)))


def _batch(members: list[tuple[Passage, int]], first_position: int, device: torch.device) -> Batch:
    passages = [passage for passage, _ in members]
    lengths = np.array([len(passage.tokens) for passage in passages])
    columns = np.arange(lengths.max())
    present = columns < lengths[:, None]
    own = present & (columns >= np.array([shared for _, shared in members])[:, None])
    # A shared token is the latest one placed in its column, and tokens are numbered in the order they are placed.
    paths = np.maximum.accumulate(np.where(own, np.cumsum(own).reshape(own.shape) - 1, 0), axis=0)

    def tensor(*parts: np.ndarray) -> Tensor:
        return torch.from_numpy(np.concatenate(parts)).to(device)

    return Batch(
        tokens=tensor(*(passage.tokens[shared:] for passage, shared in members)),
        positions=tensor(np.nonzero(own)[1] + first_position),
        layout=Layout(
            tensor(paths), tensor(present), tensor(np.flatnonzero(own)), lengths.tolist(), own.sum(axis=1).tolist()
        ),
        readout=tensor(*(path[passage.readout] for path, passage in zip(paths, passages, strict=True))),
        gaps=tensor(*(passage.gaps for passage in passages)),
        swapped=tensor(*(passage.swapped for passage in passages)),
        rows=np.concatenate([passage.rows for passage in passages]),
    )
