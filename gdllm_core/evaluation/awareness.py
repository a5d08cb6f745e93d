"""Scores of whole documents' relations: their contradictions, and TempEval-3's temporal awareness."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gdllm_core.decoding.closure import Closure
from gdllm_core.decoding.order import implies
from gdllm_core.documents import Document
from gdllm_core.evaluation.metrics import ratio
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import NO_ANSWER, Indices


class Labelling:
    """One label for each pair of some documents, with all that those labels imply."""

    def __init__(self, documents: Sequence[Document], answers: Indices, labels: LabelSet) -> None:
        meanings = dict(enumerate(labels.meanings)) | {NO_ANSWER: None}
        self._has_meanings = any(labels.meanings)
        self._meanings = [meanings[answer] for answer in answers.tolist()]
        self._known: list[str] = []
        self._reduced: list[int] = []
        self.contradictions = 0
        for document in documents:
            start, pairs = len(self._known), np.array(document.pairs(), dtype=np.int64).reshape(-1, 2)
            closure = Closure.of(pairs, self._meanings[start : start + len(pairs)])
            self._known += closure.known
            self._reduced += (start + np.flatnonzero(closure.reduced)).tolist()
            self.contradictions += int(closure.contradictory.sum())

    def scores(self, gold: "Labelling") -> dict[str, Any]:
        """Temporal awareness is None if no label has a meaning in time."""
        precision, recall = self._share_confirmed_by(gold), gold._share_confirmed_by(self)
        awareness = {
            "temporal_awareness": 2 * precision * recall / (precision + recall or 1),
            "awareness_precision": precision,
            "awareness_recall": recall,
        }
        return {
            "contradictions": self.contradictions,
            **(awareness if self._has_meanings else dict.fromkeys(awareness)),
        }

    def _share_confirmed_by(self, other: "Labelling") -> float:
        """Of the reduced relations here, those that the other states or implies."""
        confirmed = sum(
            self._meanings[row] == other._meanings[row] or implies(other._known[row], self._meanings[row])
            for row in self._reduced
        )
        return float(ratio(confirmed, len(self._reduced)))
