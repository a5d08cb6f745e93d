"""From texts to events and scored pairs. With `one-pass`, one reading of the text gives both."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
import torch
from torch import Tensor

from gdllm_core.decoding.intervals import Pairs
from gdllm_core.documents import Document, Event
from gdllm_core.events.candidates import Candidates, with_pairs
from gdllm_core.events.sweep import Sweep, read_sweeps
from gdllm_core.events.tagger import Tagged, Tagger
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.tokens import Indices
from gdllm_core.language.windows import NEAR
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import Probabilities

QUIET_WINDOWS = 150  # Fewer are read too soon to need a progress bar.


@dataclass(slots=True)
class _Search:
    """The events found so far in one text."""

    sweep: Sweep
    events: list[Tagged] = field(default_factory=list)
    readouts: list[int] = field(default_factory=list)  # the last token of each related event
    held: list[range] = field(default_factory=list)  # by window: the related events that end in it

    def add(self, window: int, tagged: Iterator[Tagged]) -> Indices:
        """Returns the tokens to read out from this window."""
        offset, start = int(self.sweep.homes[window]), self.sweep.windows[window, 0]
        events = [event._replace(first=event.first + offset, last=event.last + offset) for event in tagged]
        self.events += events
        self.readouts += [self.sweep.tokens.events[event.last, 1] - 1 for event in events if event.related]
        self.held.append(range(bisect_left(self.readouts, start), len(self.readouts)))
        return np.array(self.readouts[self.held[-1].start :], dtype=np.int64)

    def sentences(self) -> Indices:
        """Of the related events."""
        tokens = self.sweep.tokens
        return tokens.sentence_of(tokens.events[[event.first for event in self.events if event.related], 0])

    def places(self, pairs: Pairs, near: np.ndarray) -> Indices:
        """[pairs, 2], into the text's vectors. A near pair is read in its later event's home, if both are there."""
        firsts, stops = np.array([(held.start, held.stop) for held in self.held]).T
        homes = np.searchsorted(stops, pairs, side="right")
        homes[:, 0] = np.where(near & (pairs[:, 0] >= firsts[homes[:, 1]]), homes[:, 1], homes[:, 0])
        places: Indices = pairs + (np.cumsum(stops - firsts) - stops)[homes]
        return places


def find(documents: Sequence[Document], scorer: Scorer, tagger: Tagger, monitor: Monitor) -> list[Candidates]:
    """Whatever events and pairs the documents have are ignored."""
    one_pass = scorer.blueprint.encoding == "one-pass"
    searches = [_Search(Sweep.of(document.text, scorer, tagger.reach)) for document in documents]

    def choose(text: int, window: int, words: Tensor) -> Indices:
        tokens = searches[text].add(window, tagger.tag(words))
        return tokens if one_pass else tokens[:0]

    sweeps, read, done = [search.sweep for search in searches], [], 0
    total = sum(len(sweep.windows) for sweep in sweeps)
    for windows, vectors in read_sweeps(sweeps, scorer, tagger.layer, choose):
        read.append(vectors)
        if total > QUIET_WINDOWS:
            monitor.progress("Reading", done := done + windows, total)

    found, used = [], 0
    vectors = torch.cat(read or [torch.empty(0)])
    for document, search in zip(documents, searches, strict=True):
        sentences = search.sentences()
        pairs = tagger.reach.pairs(sentences)
        related = np.flatnonzero([event.related for event in search.events])
        events, background = _events(search)
        document = with_pairs(replace(document, events=events), related[pairs])
        if one_pass and len(pairs):
            gaps = np.diff(sentences[pairs])[:, 0]
            probabilities = _score(scorer, vectors, used + search.places(pairs, gaps <= NEAR), 2 * gaps)
        else:
            probabilities = scorer.score([document])
        used += sum(map(len, search.held))
        found.append(Candidates(document, probabilities, background))
    return found


def _events(search: _Search) -> tuple[tuple[Event, ...], frozenset[str]]:
    """All of them, and the ids of those that are not related."""
    words, numbers = search.sweep.words, {"e": count(1), "x": count(1)}
    events = []
    for first, last, related, kind in search.events:
        letter = "e" if related else "x"
        events.append(Event(f"{letter}{next(numbers[letter])}", int(words[first, 0]), int(words[last, 1]), kind))
    return tuple(events), frozenset(event.id for event in events if event.id.startswith("x"))


def _score(scorer: Scorer, vectors: Tensor, readout: Indices, gaps: Indices) -> Probabilities:
    with torch.no_grad():
        logits = scorer.classify(vectors, *(torch.from_numpy(part).to(scorer.device) for part in (readout, gaps)))
    return np.asarray(logits.softmax(dim=1).cpu())
