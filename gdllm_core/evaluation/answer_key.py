"""The labelled pairs of some documents, against which systems are marked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gdllm_core.documents import Document
from gdllm_core.evaluation.awareness import Labelling
from gdllm_core.evaluation.metrics import score_pairs
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Indices, Probabilities, gold_indices


class AnswerKey:
    def __init__(self, documents: Sequence[Document], labels: LabelSet) -> None:
        self._labels = labels
        self._labelled = np.array([r.label is not None for d in documents for r in d.relations], dtype=bool)
        self._documents = [
            replace(document, relations=tuple(r for r in document.relations if r.label is not None))
            for document in documents
        ]
        self.gold = gold_indices(self._documents, labels)
        self.unlabelled = len(self._labelled) - len(self.gold)

    def mark(self, probabilities: Probabilities, rule: DecisionRule, decoded: Indices) -> dict[str, Any]:
        """Every score after decoding, and the main ones before. The arrays have a row for unlabelled pairs too."""
        probabilities, decoded = probabilities[self._labelled], decoded[self._labelled]
        separate = rule.weigh(ScoredPairs(self._documents, self._labels, probabilities)).argmax(axis=1)
        before, after = (self._score(probabilities, answers) for answers in (separate, decoded))
        whole_before, whole_after = (
            Labelling(self._documents, answers, self._labels).scores(self._gold_labelling)
            for answers in (separate, decoded)
        )
        return {
            **after,
            **whole_after,
            "before_decoding": {"micro_f1": before["micro_f1"], "macro_f1": before["macro_f1"], **whole_before},
            "changed_by_decoding": int((separate != decoded).sum()),
            "gold_contradictions": self._gold_labelling.contradictions,
        }

    def mark_constant(self, label: int) -> dict[str, Any]:
        """The scores of always giving one answer."""
        answers = np.full(len(self.gold), label)
        return self._score(np.eye(len(self._labels), dtype=np.float32)[answers], answers)

    def _score(self, probabilities: Probabilities, answers: Indices) -> dict[str, Any]:
        owners = np.repeat(np.arange(len(self._documents)), [len(document.relations) for document in self._documents])
        return score_pairs(self.gold, answers, probabilities, self._distances, owners, self._labels)

    @cached_property
    def _distances(self) -> Indices:
        return np.array([distance for document in self._documents for distance in document.distances()])

    @cached_property
    def _gold_labelling(self) -> Labelling:
        return Labelling(self._documents, self.gold, self._labels)
