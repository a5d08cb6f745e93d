"""The two ways to put pairs before a language model. All marker and position logic is here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.language.backbone import Architecture
from gdllm_core.language.settings import Encoding
from gdllm_core.language.tokens import Indices, Tokens, special_tokens, tokenize, tokenize_spans
from gdllm_core.language.windows import Reading, read_all, read_each_pair, read_once

# [EV1], [/EV1], [EV2] and [/EV2] are the token ids -1 to -4, outside every vocabulary.
MARKERS = 4
# A window may outgrow `window_tokens` up to this length, to hold a pair.
LONG_WINDOW = 512
# The gap of an auxiliary pair of an event with itself, which stands for the event and the document's date.
TO_DATE = -2


@dataclass(frozen=True, slots=True)
class Passage:
    """One input sequence, or several end to end, and the P pairs that are scored from it."""

    tokens: Indices
    rows: Indices  # [P], each pair's place among all relations of the encoded documents
    readout: Indices  # [P, 1 or 2], the positions whose vectors describe each pair
    gaps: Indices  # [P], twice the sentences from one event to the other, plus one against the text's order
    swapped: NDArray[np.bool_]  # [P], true where the pair is read as (target, source)
    cuts: tuple[int, ...] = ()  # where in `tokens` each sequence after the first starts


class Encoder:
    """Turns documents into passages. With `in_text_order`, (j, i) is put to the model as (i, j)."""

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        architecture: Architecture,
        encoding: Encoding,
        window_tokens: int,
        in_text_order: bool,
    ) -> None:
        self._tokenizer = tokenizer
        self._causal = architecture.causal
        self._marked = encoding == "marked"
        self._in_text_order = in_text_order
        self._size = window_tokens
        self._opening, self._closing = special_tokens(tokenizer)
        added = len(self._opening) + len(self._closing) + MARKERS
        self._limit = min(max(LONG_WINDOW, window_tokens + added), architecture.positions) - added

    def encode(self, documents: Iterable[Document]) -> Iterator[list[Passage]]:
        """Groups of passages. Those in a group have a prefix in common, and neighbours have the longest."""
        first_row = 0
        for document in documents:
            if document.relations:
                yield from self._encode(document, first_row)
            first_row += len(document.relations)

    def sweep(self, text: str, words: Indices, together: int) -> tuple[Tokens, Indices]:
        """The text's tokens with its words in the place of events, and windows over all of them."""
        tokens = tokenize_spans(text, words, self._tokenizer)
        return tokens, read_all(tokens, together, min(self._size, self._limit), self._limit)

    def sentences(self, document: Document) -> Indices:
        """The sentence in which each event starts."""
        tokens = tokenize(document, self._tokenizer)
        return tokens.sentence_of(tokens.events[:, 0])

    def unpaired(self, window: Indices) -> Passage:
        """A passage without pairs. It reads out the window's own tokens, and not the special ones around them."""
        none = np.empty(0, dtype=np.int64)
        sequence = np.array([*self._opening, *window, *self._closing])
        return Passage(sequence, none, len(self._opening) + np.arange(len(window)), none, none.astype(bool))

    def masked(self, passage: Passage, share: float, random: np.random.Generator) -> Passage:
        """With about `share` of its text's tokens hidden, if the model was trained to read such text."""
        if self._causal or (mask := self._tokenizer.mask_token_id) is None:
            return passage
        text = (passage.tokens >= 0) & ~np.isin(passage.tokens, [*self._opening, *self._closing])
        return replace(passage, tokens=np.where(text & (random.random(len(text)) < share), mask, passage.tokens))

    def _encode(self, document: Document, first_row: int) -> Iterator[list[Passage]]:
        tokens = tokenize(document, self._tokenizer)
        pairs = np.array(document.pairs())
        swapped = (pairs[:, 0] > pairs[:, 1]) & self._in_text_order
        pairs[swapped] = pairs[swapped, ::-1]
        spans = tokens.events[pairs]  # [pairs, 2 events, 2]
        lengths = spans[..., 1] - spans[..., 0]
        if lengths.max() > self._limit // 2:
            event = document.events[pairs.flat[lengths.argmax()]]
            raise InputError(
                f"Event '{event.id}' of document '{document.id}' is {lengths.max()} tokens long, and this model takes "
                f"at most {self._limit // 2}. Mark the words that name the event."
            )
        sentences = tokens.sentence_of(spans[..., 0])
        gaps = np.abs(sentences[:, 1] - sentences[:, 0]) * 2 + (pairs[:, 0] > pairs[:, 1])
        gaps[pairs[:, 0] == pairs[:, 1]] = TO_DATE

        def passage(sequence: Indices, members: Indices, readout: Indices, *cuts: int) -> Passage:
            return Passage(sequence, first_row + members, readout, gaps[members], swapped[members], cuts)

        groups: dict[int, list[Passage]] = {}
        for reading in self._readings(tokens, pairs):
            sequence, cuts, firsts = self._wrap(tokens, reading)
            ends = firsts + lengths[reading.pairs]
            if self._marked:
                for pair, first, end in zip(reading.pairs, firsts, ends, strict=True):
                    marked, readout = self._mark(sequence, first, end)
                    groups.setdefault(reading.windows[0][0], []).append(passage(marked, pair[None], readout[None]))
            else:
                # An event is read at its last token, the only one at which a decoder has seen all of it.
                # What follows the last event cannot reach a decoder's vectors.
                sequence = sequence[: ends.max()] if self._causal else sequence
                yield [passage(sequence, reading.pairs, ends - 1, *cuts)]
        for group in groups.values():
            yield sorted(group, key=lambda member: member.tokens.tolist())

    def _readings(self, tokens: Tokens, pairs: Indices) -> Iterator[Reading]:
        if self._marked:
            return read_each_pair(tokens, pairs, self._limit)
        return read_once(tokens, pairs, self._size, self._limit)

    def _wrap(self, tokens: Tokens, reading: Reading) -> tuple[Indices, Indices, Indices]:
        """The windows end to end, each within its special tokens; the cuts between them; and where events start."""
        sequences = [np.array([*self._opening, *tokens.ids[window], *self._closing]) for window in reading.windows]
        earlier = np.searchsorted(np.cumsum([len(window) for window in reading.windows]), reading.firsts, side="right")
        firsts = reading.firsts + len(self._opening) + earlier * (len(self._opening) + len(self._closing))
        return np.concatenate(sequences), np.cumsum([len(sequence) for sequence in sequences])[:-1], firsts

    def _mark(self, sequence: Indices, first: Indices, end: Indices) -> tuple[Indices, Indices]:
        """A decoder is read at its last token, as Transformers' classifiers are; an encoder at [EV1] and [EV2]."""
        # Closing markers are listed first so that, between adjacent events, they come first.
        marked = np.insert(sequence, [*end, *first], [-2, -4, -1, -3])
        readout = [len(marked) - 1] if self._causal else [np.argmax(marked == -1), np.argmax(marked == -3)]
        return marked, np.array(readout)
