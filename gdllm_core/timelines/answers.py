"""One document's consistent answers, with what follows from them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gdllm_core.decoding.closure import Closure
from gdllm_core.decoding.intervals import Timeline
from gdllm_core.decoding.order import implied_label
from gdllm_core.decoding.witness import witness
from gdllm_core.documents import Document
from gdllm_core.evaluation.metrics import relation_mask
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.pair_table import NO_ANSWER, Indices, Probabilities

Mask = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Answers:
    """All but `times` have one entry per pair."""

    labels: Indices
    confidence: Probabilities  # the system's probability of that label, before calibration
    linked: Mask  # the label says something
    inferred: Mask  # it is not the pair's own answer
    direct: Mask
    times: Timeline  # one of the many timelines on which the labels hold

    @classmethod
    def of(cls, document: Document, probabilities: Probabilities, refiner: Refiner, fill: bool) -> Self:
        """With `fill`, a pair that the model leaves open takes the label that the others imply for it."""
        labels, pairs = refiner.labels, np.array(document.pairs())
        refined = ScoredPairs([document], labels, refiner.refine([document], probabilities))
        answers = refiner.rule.decode(refined)
        says = np.append(relation_mask(labels), False)  # NO_ANSWER is -1
        meaning_of = (*labels.meanings, None)
        meanings = [meaning_of[answer] for answer in answers.tolist()]
        timed = np.array(meanings, dtype=bool)

        times = witness(len(document.events), pairs[timed], list(filter(None, meanings)))
        closure = Closure.of(pairs, meanings, _spans(times, pairs, meanings))
        direct = closure.reduced | (says[answers] & ~timed)
        for row in np.flatnonzero(~says[answers] & fill).tolist():
            if (label := implied_label(closure.known[row], labels)) is not None:
                answers[row] = label

        confidence = refined.probabilities[np.arange(len(answers)), answers] * (answers != NO_ANSWER)
        inferred = answers != refiner.rule.weigh(refined).argmax(axis=1)
        return cls(answers, confidence, says[answers], inferred, direct, times)


def _spans(times: Timeline, pairs: Indices, meanings: list[str | None]) -> NDArray[np.float64]:
    """How far apart the nearest two points are that each meaning compares. Only shorter links can imply a link."""
    apart = np.abs(times[pairs[:, 0], :, None] - times[pairs[:, 1], None, :]).reshape(-1, 4)
    compared = np.array([list(meaning or "????") for meaning in meanings]) != "?"
    spans: NDArray[np.float64] = np.where(compared, apart, np.inf).min(axis=1)
    return spans
