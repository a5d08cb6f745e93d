"""A document as tokens. Each text is tokenized once, however many pairs it has."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from gdllm_core.documents import Document
from gdllm_core.sentences import sentence_starts

Indices = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Tokens:
    ids: Indices  # [tokens]
    events: Indices  # [events, 2]: each event's first token, and one past its last
    boundaries: Indices  # [sentences + 1]: each sentence's first token, then the number of tokens

    def sentence_of(self, tokens: Indices) -> Indices:
        return np.searchsorted(self.boundaries, tokens, side="right") - 1


def tokenize(document: Document, tokenizer: PreTrainedTokenizerBase) -> Tokens:
    return tokenize_spans(document.text, spans_of(document), tokenizer)


def spans_of(document: Document) -> Indices:
    """[events, 2]"""
    return np.array([(event.start, event.end) for event in document.events], dtype=np.int64).reshape(-1, 2)


def tokenize_spans(text: str, spans: Indices, tokenizer: PreTrainedTokenizerBase) -> Tokens:
    """Runs of white space become one space, so that line wrapping and indentation cost nothing."""
    kept = np.ones(len(text), dtype=bool)
    for run in re.finditer(r"^\s+|(?<=\s)\s+", text):
        kept[run.start() : run.end()] = False
    moved = np.concatenate([[0], np.cumsum(kept)])  # offset in `text` -> offset in the tidied text

    encoded = tokenizer(
        " ".join(text.split()),
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        return_attention_mask=False,
    )
    # A tokenizer may drop every character of a text; its events still need a token to be read from.
    ids = np.array(encoded["input_ids"] or [0])
    starts, ends = np.array(encoded["offset_mapping"] or [(0, 0)]).T

    spans = moved[spans]
    first = np.searchsorted(ends, spans[:, 0], side="right").clip(max=len(ids) - 1)
    last = np.maximum(np.searchsorted(starts, spans[:, 1]), first + 1)

    sentences = moved[sentence_starts(text)]
    boundaries = np.unique([0, *np.searchsorted(ends, sentences, side="right"), len(ids)])
    return Tokens(ids, np.stack([first, last], axis=1), boundaries)


def special_tokens(tokenizer: PreTrainedTokenizerBase) -> tuple[list[int], list[int]]:
    """What the tokenizer puts before a text, and after it."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ordinary = [i for i, special in enumerate(encoded["special_tokens_mask"]) if not special]
    return encoded["input_ids"][: ordinary[0]], encoded["input_ids"][ordinary[-1] + 1 :]
