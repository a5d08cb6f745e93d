"""Test scores over several seeds, with the uncertainty that comes from the seeds and from the documents."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from gdllm_core.evaluation.metrics import by_document, f1, macro_f1, ratio, relation_mask, resamples
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import NO_ANSWER, Indices, probabilities_of, read_table

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A score, or the difference of two."""

    runs: Values  # [seeds]
    resampled: Values  # [resamples], each a mean over redrawn seeds on redrawn documents

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Paired: all estimates on one test set redraw the same documents."""
        return Estimate(self.runs - other.runs, (self.resampled - other.resampled).round(12))

    @property
    def mean(self) -> float:
        return float(self.runs.mean())

    @property
    def deviation(self) -> float | None:
        return float(self.runs.std(ddof=1)) if len(self.runs) > 1 else None

    @property
    def interval(self) -> tuple[float, float]:
        low, high = np.quantile(self.resampled, [0.025, 0.975])
        return float(low), float(high)

    @property
    def p_value(self) -> float:
        """Two-sided, against zero."""
        tail = min(int((self.resampled <= 0).sum()), int((self.resampled >= 0).sum()))
        return min(1.0, 2 * (tail + 1) / (len(self.resampled) + 1))


@dataclass(frozen=True)
class Answers:
    """One system's answers to a corpus's test pairs, once for each seed."""

    family: str  # systems over the same language models have one, and so redraw the same seeds
    labels: LabelSet
    gold: Indices  # [pairs]
    documents: Indices  # [pairs]
    distances: Indices  # [pairs]
    predicted: Indices  # [seeds, pairs]; NO_ANSWER counts as "no relation"
    probabilities: NDArray[np.float32]  # [seeds, pairs, labels]

    @classmethod
    def read(cls, family: str, labels: LabelSet, predictions: Sequence[Path]) -> Self:
        tables = [read_table(path).filter(pc.field("split") == "test") for path in predictions]
        first = tables[0]
        index = {name: i for i, name in enumerate(labels.names)}
        gold, *predicted = (
            np.array([index.get(name, NO_ANSWER) for name in column.to_pylist()])
            for column in (first["gold"], *(table["predicted"] for table in tables))
        )
        known = gold != NO_ANSWER
        return cls(
            family,
            labels,
            gold[known],
            np.unique(first["doc_id"].to_numpy()[known], return_inverse=True)[1],
            first["distance"].to_numpy()[known],
            np.stack(predicted)[:, known],
            np.stack([probabilities_of(table, labels) for table in tables])[:, known],
        )

    @cached_property
    def scores(self) -> "Scores":
        return Scores(self, np.ones(len(self.gold), dtype=bool))


class Scores:
    """The metrics of the `chosen` pairs."""

    def __init__(self, answers: Answers, chosen: NDArray[np.bool_]) -> None:
        classes = np.arange(len(answers.labels))
        predicted = (answers.predicted.T[..., None] == classes) & chosen[:, None, None]  # [pairs, seeds, labels]
        gold = np.broadcast_to(((answers.gold[:, None] == classes) & chosen[:, None])[:, None], predicted.shape)
        totals = by_document(np.stack([predicted & gold, predicted, gold], axis=-1).astype(np.int64), answers.documents)
        draws = np.vstack([np.ones(len(totals)), resamples(len(totals))])
        self._counts = np.tensordot(draws, totals, 1).astype(np.int64)  # [1 + resamples, seeds, labels, 3]
        seeds = len(answers.predicted)
        self._seed_weights = resamples(seeds, seed=1 + zlib.crc32(answers.family.encode())) / seeds

        pooled = self._counts[:, :, relation_mask(answers.labels)].sum(axis=2)
        self.precision = self._estimate(ratio(pooled[..., 0], pooled[..., 1]))
        self.recall = self._estimate(ratio(pooled[..., 0], pooled[..., 2]))
        self.micro_f1 = self._estimate(f1(pooled))
        self.macro_f1 = self._estimate(macro_f1(self._counts, answers.labels))

    def label_f1(self, label: int) -> Estimate:
        return self._estimate(f1(self._counts[:, :, label]))

    def _estimate(self, values: Values) -> Estimate:
        return Estimate(values[0], (values[1:] * self._seed_weights).sum(axis=1))
