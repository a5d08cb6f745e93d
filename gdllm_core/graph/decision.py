"""The decision rule: how readily to answer VAGUE."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gdllm_core.decoding.decoder import decode
from gdllm_core.evaluation.metrics import micro_f1, relation_mask
from gdllm_core.graph.curves import steady_peak
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.text_order import turn_backward_rows
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Indices, Probabilities

VAGUE_WEIGHTS = tuple(2 ** (step / 2) for step in range(-16, 9))  # 1/256 to 16
SPREAD = 2  # grid points: a factor of two in the weight
# A relation that is r times rarer than the commonest weighs r to this power, for r up to RAREST.
RARITY, RAREST = 0.25, 100


@dataclass(frozen=True, slots=True)
class DecisionRule:
    """Answers the likeliest label after multiplying P(VAGUE) by `vague_weight`, and each by its `label_weights`."""

    labels: LabelSet
    vague_weight: float = 1.0
    label_weights: tuple[float, ...] = ()

    @classmethod
    def fit(cls, labels: LabelSet, probabilities: Probabilities, gold: Indices) -> Self:
        """The rule at the steady peak of micro-F1 on these pairs, if it beats taking the likeliest label."""
        rules = [cls(labels, weight) for weight in VAGUE_WEIGHTS]
        curve = [rule.score(probabilities, gold) for rule in rules]
        plain = VAGUE_WEIGHTS.index(1)
        peak = steady_peak(curve, SPREAD, preferred=plain)
        return rules[peak if curve[peak] > curve[plain] else plain]

    @classmethod
    def for_calibrated(cls, labels: LabelSet, probabilities: Probabilities) -> Self:
        """The rule with the best micro-F1 that the probabilities themselves expect, leaning towards rare relations.

        It reads no gold label, so a dev set of a few documents cannot mislead it.
        """
        is_relation = relation_mask(labels)

        def expected_f1(weight: float) -> float:
            decisions = cls(labels, weight).decide(probabilities)
            (answered,) = is_relation[decisions].nonzero()
            correct = probabilities[answered, decisions[answered]].sum()
            return float(2 * correct / max(len(answered) + probabilities[:, is_relation].sum(), 1))

        shares = probabilities.mean(axis=0, dtype=np.float64)
        rarity = 1 / (shares / shares[is_relation].max()).clip(min=1 / RAREST)
        weight = max(sorted(VAGUE_WEIGHTS, key=lambda weight: abs(np.log(weight))), key=expected_f1)
        return cls(labels, weight, tuple(np.where(is_relation, rarity**RARITY, 1).tolist()))

    def decide(self, probabilities: Probabilities) -> Indices:
        """The index of each pair's label, taken on its own."""
        decisions: Indices = self._weigh(probabilities).argmax(axis=1)
        return decisions

    def score(self, probabilities: Probabilities, gold: Indices) -> float:
        """Micro-F1 before decoding."""
        return micro_f1(gold, self.decide(probabilities), self.labels)

    def decode(self, pairs: ScoredPairs) -> Indices:
        """The index of each pair's label, such that no document contradicts itself."""
        answers = [np.empty(0, dtype=np.int64)]
        for document, weights in replace(pairs, probabilities=self.weigh(pairs)).by_document():
            answers.append(
                decode(np.array(document.pairs()), weights / weights.sum(axis=1, keepdims=True), self.labels)
            )
        return np.concatenate(answers)

    def weigh(self, pairs: ScoredPairs) -> NDArray[Any]:
        """`label_weights` are those of pairs in text order, so a pair is weighed alike whichever way it is asked."""
        if not self.label_weights:
            return self._weigh(pairs.probabilities)
        weights: NDArray[Any] = self._weigh(turn_backward_rows(pairs, pairs.probabilities))
        return turn_backward_rows(pairs, weights)

    def decoded_score(self, pairs: ScoredPairs) -> float:
        """Micro-F1 as evaluation reports it."""
        return micro_f1(pairs.gold(), self.decode(pairs), self.labels)

    def _weigh(self, probabilities: Probabilities) -> NDArray[np.float64]:
        weights = np.array(self.label_weights or [1.0] * len(self.labels))
        if self.labels.vague is not None:
            weights[self.labels.vague] *= self.vague_weight
        return np.asarray(probabilities * weights)
