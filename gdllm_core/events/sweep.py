"""Reading whole texts in which nothing is marked, a window at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from gdllm_core.events.reach import Reach
from gdllm_core.language.batches import Sequences, passes
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.tokens import Indices, Tokens
from gdllm_core.language.windows import NEAR

# Thai, kana and Chinese characters have no spaces between words, so each is a word. Other words keep their accents.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963]){{1,40}}")


@dataclass(frozen=True, slots=True)
class Sweep:
    """Windows overlap. A word's home is the first that holds it."""

    words: Indices  # [words, 2], in characters
    tokens: Tokens  # its `events` are the words
    windows: Indices  # [windows, 2], in tokens
    homes: Indices  # [windows + 1]: the first word whose home each window is, then the number of words

    @classmethod
    def of(cls, text: str, scorer: Scorer, reach: Reach) -> Self:
        words = np.fromiter((end for word in WORD.finditer(text) for end in word.span()), np.int64).reshape(-1, 2)
        together = 1 + (min(reach.farthest, NEAR) if reach.nearest <= NEAR else 0)
        tokens, windows = scorer.encoder.sweep(text, words, together)
        windows = windows if len(words) else windows[:0]
        return cls(words, tokens, windows, np.append(0, np.searchsorted(tokens.events[:, 1], windows[:, 1], "right")))


# Given a sweep's number, a window's, and the vectors of the words whose home it is: the text's tokens to read out.
Choose = Callable[[int, int, Tensor], Indices]


def read_sweeps(sweeps: Sequence[Sweep], scorer: Scorer, layer: int, choose: Choose) -> Iterator[tuple[int, Tensor]]:
    """For each pass: how many windows it read, and the last layer's vectors of their chosen tokens.

    `choose` is called for each window in turn, partway through the pass, when `layer` is about to run.
    """

    def choose_in_pass(members: list[tuple[int, int]], sequences: Sequences, hidden: Tensor) -> Tensor:
        chosen, places = [], sequences.wanted
        for number, window in members:
            sweep = sweeps[number]
            (start, end), (first, last) = sweep.windows[window], sweep.homes[window : window + 2]
            own, places = places[: end - start], places[end - start :]
            ends = torch.from_numpy((sweep.tokens.events[first:last] - [start, start + 1]).clip(min=0))
            vectors = hidden[own[ends]].float().mean(dim=1)  # of each word's first and last token
            tokens = choose(number, window, layer_norm(vectors, vectors.shape[1:]))
            chosen.append(own[torch.from_numpy(tokens - start)])
        return torch.cat(chosen)

    waiting = ((number, window) for number, sweep in enumerate(sweeps) for window in range(len(sweep.windows)))
    passages = (scorer.encoder.unpaired(s.tokens.ids[start:end]) for s in sweeps for start, end in s.windows)
    for count, sequences in passes(passages, scorer.budget, scorer.multiple, scorer.architecture, scorer.device):
        with torch.no_grad():
            vectors = scorer.read_chosen(
                sequences, layer, partial(choose_in_pass, [*islice(waiting, count)], sequences)
            )
        yield count, vectors
