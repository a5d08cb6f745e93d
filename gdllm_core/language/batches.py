"""Packing passages into batches of distinct tokens."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from gdllm_core.language.attention import Layout
from gdllm_core.language.backbone import Architecture
from gdllm_core.language.encodings import Passage
from gdllm_core.language.tokens import Indices

# Attention works on the padded sequences, which may hold this many times the token budget.
PADDED_ALLOWANCE = 4

Members = list[tuple[Passage, int]]


@dataclass(frozen=True, slots=True)
class Sequences:
    """T distinct tokens: one pass through the network."""

    tokens: Tensor  # [T]
    positions: Tensor  # [T]
    layout: Layout
    wanted: Tensor  # indices into T


@dataclass(frozen=True, slots=True)
class Batch:
    """P pairs. Only a passage of several sequences can take more than one pass."""

    passes: list[Sequences]
    readout: Tensor  # [P, 1 or 2], indices into what the passes want, end to end
    gaps: Tensor  # [P]
    swapped: Tensor  # [P]
    rows: Indices  # [P]

    @property
    def tokens(self) -> Tensor:
        return torch.cat([sequences.tokens for sequences in self.passes])


def pack(
    passages: Iterable[Passage], budget: int, multiple: int, architecture: Architecture, device: torch.device
) -> Iterator[Batch]:
    """Consecutive passages, about `budget` tokens a pass unless one sequence is longer, filled up to a `multiple`."""

    def batch(parts: Iterable[Members], readout: Indices, *members: Passage) -> Batch:
        return Batch(
            [_sequences(sequences, multiple, architecture, device) for sequences in parts],
            _tensor(device, readout),
            _tensor(device, *(passage.gaps for passage in members)),
            _tensor(device, *(passage.swapped for passage in members)),
            np.concatenate([passage.rows for passage in members]),
        )

    for several, run in groupby(passages, lambda passage: bool(passage.cuts)):
        if several:
            for passage in run:
                wanted = np.unique(passage.readout)
                parts = _fill(_cut(passage, wanted), budget, architecture)
                yield batch(parts, np.searchsorted(wanted, passage.readout), passage)
        else:
            for members in _fill(run, budget, architecture):
                readout = np.concatenate([passage.readout for passage, _ in members])
                yield batch([members], np.arange(readout.size).reshape(readout.shape), *(p for p, _ in members))


def passes(
    passages: Iterable[Passage], budget: int, multiple: int, architecture: Architecture, device: torch.device
) -> Iterator[tuple[int, Sequences]]:
    """As `pack`, for passages of one sequence and no pairs: how many of them each pass holds, and the pass."""
    for members in _fill(passages, budget, architecture):
        yield len(members), _sequences(members, multiple, architecture, device)


def _cut(passage: Passage, wanted: Indices) -> Iterator[Passage]:
    """The passage's sequences, each reading out its share of the ascending positions `wanted`."""
    shares = np.split(wanted, np.searchsorted(wanted, passage.cuts))
    for start, tokens, share in zip((0, *passage.cuts), np.split(passage.tokens, passage.cuts), shares, strict=True):
        yield replace(passage, tokens=tokens, readout=share - start, cuts=())


def _fill(passages: Iterable[Passage], budget: int, architecture: Architecture) -> Iterator[Members]:
    """Each pass's passages, with how many of its first tokens each takes over from the one before.

    Only a decoder shares tokens, since its vectors depend on nothing that follows them.
    """
    padded_budget = budget * (PADDED_ALLOWANCE if architecture.packed else 1)
    members: Members = []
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


def _sequences(members: Members, multiple: int, architecture: Architecture, device: torch.device) -> Sequences:
    if architecture.packed and (short := -sum(len(p.tokens) - shared for p, shared in members) % multiple):
        like = members[0][0]
        members = [*members, (replace(like, tokens=np.zeros(short, np.int64), readout=like.readout[:0]), 0)]
    passages = [passage for passage, _ in members]
    lengths = np.array([len(passage.tokens) for passage in passages])
    columns = np.arange(lengths.max())
    present = columns < lengths[:, None]
    own = present & (columns >= np.array([shared for _, shared in members])[:, None])
    # A shared token is the latest one placed in its column, and tokens are numbered in the order they are placed.
    paths = np.maximum.accumulate(np.where(own, np.cumsum(own).reshape(own.shape) - 1, 0), axis=0)

    tensor = partial(_tensor, device)
    return Sequences(
        tokens=tensor(*(passage.tokens[shared:] for passage, shared in members)),
        positions=tensor(np.nonzero(own)[1] + architecture.first_position),
        layout=Layout(
            tensor(paths), tensor(present), tensor(np.flatnonzero(own)), lengths.tolist(), own.sum(axis=1).tolist()
        ),
        wanted=tensor(*(path[passage.readout.flatten()] for path, passage in zip(paths, passages, strict=True))),
    )


def _tensor(device: torch.device, *parts: np.ndarray) -> Tensor:
    return torch.from_numpy(np.concatenate(parts)).to(device)
