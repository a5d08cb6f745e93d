"""Training the event tagger. The language model is already tuned and stays as it is, so no relation's score moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document
from gdllm_core.events.reach import Reach
from gdllm_core.events.sweep import Sweep, read_sweeps
from gdllm_core.events.tagger import BACKGROUND, INSIDE, OUTSIDE, RELATED, TAGS, Tagger
from gdllm_core.graph.curves import steady_peak
from gdllm_core.graph.event_graph import event_types
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.tokens import Indices, spans_of
from gdllm_core.monitor import Monitor

DEPTH = 0.6  # of the whole base model. Later layers serve the pairs, and know less of what an event is.
CHARACTERS = {"train": 480_000, "dev": 120_000}  # bound the time and memory that a larger corpus takes
STEP_WORDS, EPOCHS, FEWEST_STEPS, MOST_STEPS = 256, 10, 100, 600
LEARNING_RATE = 2e-3
THRESHOLDS = tuple(step / 20 for step in range(1, 20))
UNTYPED = -100  # what `cross_entropy` ignores


@dataclass(frozen=True, slots=True)
class _Words:
    vectors: Tensor  # [words, hidden], in half precision
    tags: Tensor  # [words]
    types: Tensor  # [words]

    @classmethod
    def read(
        cls, texts: Sequence[tuple[Document, str]], scorer: Scorer, tagger: Tagger, activity: str, monitor: Monitor
    ) -> Self:
        sweeps = [Sweep.of(text, scorer, tagger.reach) for _, text in texts]
        vectors = [torch.empty(0, tagger.standardise.num_features, dtype=torch.half)]

        def keep(sweep: int, window: int, words: Tensor) -> Indices:
            vectors.append(words.half().cpu())
            return np.empty(0, dtype=np.int64)

        total = sum(len(sweep.windows) for sweep in sweeps)
        for _ in read_sweeps(sweeps, scorer, tagger.layer, keep):
            monitor.progress(activity, len(vectors) - 1, total)
        gold = [_gold(document, sweep.words, tagger.types) for (document, _), sweep in zip(texts, sweeps, strict=True)]
        return cls(torch.cat(vectors), *torch.from_numpy(np.concatenate(gold, axis=1)))


def train_tagger(corpus: Corpus, scorer: Scorer, monitor: Monitor) -> Tagger:
    """Learns from the training split, and takes its threshold from dev."""
    train, dev = (list(_sample(corpus.split(split), CHARACTERS[split])) for split in ("train", "dev"))
    reach = Reach.of((scorer.encoder.sentences(document), np.array(document.pairs())) for document, _ in train)
    config = scorer.network.config
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        layer = min(int(DEPTH * config.num_hidden_layers / scorer.blueprint.depth), config.num_hidden_layers - 1)
        tagger = Tagger(config.hidden_size, layer, event_types(corpus.split("train")), reach)
        _fit(tagger, _Words.read(train, scorer, tagger, "Learning to find events", monitor))

    words = _Words.read(dev, scorer, tagger, "Tuning the event finder", monitor)
    with torch.no_grad():
        chances, gold = tagger(words.vectors.float())[:, :TAGS].softmax(dim=1)[:, RELATED], words.tags == RELATED
    found = chances >= torch.tensor(THRESHOLDS)[:, None]
    curve = 2 * (found & gold).sum(dim=1) / (found.sum(dim=1) + gold.sum()).clamp(min=1)
    tagger.threshold = THRESHOLDS[steady_peak(curve.tolist(), 2, preferred=THRESHOLDS.index(0.5))]
    return tagger


def _sample(documents: Sequence[Document], characters: int) -> Iterator[tuple[Document, str]]:
    """Random documents that have pairs, each with as much of its text as there is room for."""
    for i in np.random.default_rng(0).permutation(len(documents)):
        if documents[i].relations and characters > 0:
            yield documents[i], documents[i].text[:characters]
            characters -= len(documents[i].text)


def _gold(document: Document, words: Indices, types: Sequence[str]) -> Indices:
    """[2, words]: their tags, and the types of the events that they begin."""
    gold = np.stack([np.full(len(words), OUTSIDE), np.full(len(words), UNTYPED)])
    related = {event for pair in document.pairs() for event in pair}
    starts, ends = spans_of(document).T
    firsts, stops = np.searchsorted(words[:, 1], starts, "right"), np.searchsorted(words[:, 0], ends)
    for i in sorted(np.flatnonzero(firsts < stops).tolist(), key=related.__contains__):  # Related ones win an overlap.
        kind = document.events[i].type
        gold[0, firsts[i] : stops[i]] = INSIDE
        gold[:, firsts[i]] = RELATED if i in related else BACKGROUND, types.index(kind) if kind in types else UNTYPED
    return gold


def _fit(tagger: Tagger, words: _Words) -> None:
    steps = int(np.clip(EPOCHS * len(words.tags) // STEP_WORDS, FEWEST_STEPS, MOST_STEPS)) if len(words.tags) else 0
    optimizer = torch.optim.AdamW(tagger.parameters(), weight_decay=0.1, fused=True)
    tagger.train()
    for step in range(steps):
        rows = torch.randint(len(words.tags), (STEP_WORDS,))
        logits, types = tagger(words.vectors[rows].float()), words.types[rows]
        loss = cross_entropy(logits[:, :TAGS], words.tags[rows])
        if tagger.types:
            loss = loss + cross_entropy(logits[:, TAGS:], types, reduction="sum") / STEP_WORDS
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    tagger.eval()
