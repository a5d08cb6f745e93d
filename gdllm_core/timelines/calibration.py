"""How often an answer of a given confidence is right, learnt on dev."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.pair_table import NO_ANSWER, Indices
from gdllm_core.storage import read_json, write_json
from gdllm_core.timelines.answers import Answers

FILE = "calibration.json"
KINDS = ("predicted", "inferred", "no_relation")
# Dev may be a few documents, so each curve is drawn towards the one that changes nothing.
UNCHANGED, PRIOR = (1.0, 0.0), 10.0
MOST_PAIRS = 20_000

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Calibration:
    """Platt's scaling, sigmoid(slope · logit(confidence) + shift), with a slope and a shift for each kind of answer."""

    curves: tuple[tuple[float, float], ...] = (UNCHANGED,) * len(KINDS)

    @classmethod
    def fit(cls, dev: ScoredPairs, refiner: Refiner) -> Self:
        parts, pairs = [], 0
        for document, probabilities in dev.by_document():
            answers = Answers.of(document, probabilities, refiner, fill=True)
            gold = ScoredPairs([document], dev.labels, probabilities).gold()
            parts.append(np.stack([_kinds(answers), _odds(answers), answers.labels == gold]))
            if (pairs := pairs + len(gold)) >= MOST_PAIRS:
                break
        kinds, odds, right = np.concatenate(parts, axis=1)
        return cls(tuple(_curve(odds[kinds == kind], right[kinds == kind]) for kind in range(len(KINDS))))

    def probabilities(self, answers: Answers) -> Floats:
        slope, shift = np.array(self.curves)[_kinds(answers)].T
        return np.where(answers.labels == NO_ANSWER, 0, 1 / (1 + np.exp(-slope * _odds(answers) - shift)))

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, dict(zip(KINDS, self.curves, strict=True)))

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_json(folder / FILE)
        return cls(tuple(tuple(stored[kind]) for kind in KINDS))


def _kinds(answers: Answers) -> Indices:
    return np.where(answers.linked, answers.inferred, KINDS.index("no_relation"))


def _odds(answers: Answers) -> Floats:
    confidence = answers.confidence.astype(np.float64).clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(confidence / (1 - confidence)))


def _curve(odds: Floats, right: Floats) -> tuple[float, float]:
    from scipy.optimize import minimize  # Slow to import, and only training needs it.

    def loss(curve: Floats) -> float:
        surprise = np.logaddexp(0, (1 - 2 * right) * (curve[0] * odds + curve[1])).sum()
        return float(surprise + PRIOR * np.square(curve - UNCHANGED).sum())

    slope, shift = minimize(loss, UNCHANGED, bounds=[(0, None), (None, None)]).x
    return round(float(slope), 4), round(float(shift), 4)
