"""From each pair's own scores to labels that one timeline satisfies."""

import numpy as np
from numpy.typing import NDArray

from gdllm_core.decoding.ballot import Ballot
from gdllm_core.decoding.closure import Closure
from gdllm_core.decoding.intervals import RELATIONS, Pairs, Timeline, allowed, relations_in
from gdllm_core.decoding.order import compatible, implies
from gdllm_core.decoding.placement import improve
from gdllm_core.decoding.windows import windows
from gdllm_core.decoding.witness import witness
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import NO_ANSWER, Indices


def decode(pairs: Pairs, weights: NDArray[np.float64], labels: LabelSet) -> Indices:
    """Consistent labels for one document's pairs. `weights` is [pairs, labels], and each row sums to one.

    If the heaviest labels are consistent, they are the answer. A pair gets NO_ANSWER only if the label set has neither
    a label that claims nothing, nor both BEFORE and AFTER, nor one label that would fit all the pairs at once.
    """
    ballot = Ballot.of(pairs, weights, labels)
    events = int(pairs.max()) + 1
    chosen, decisive = _surest_first(ballot)
    answers = ballot.answers(chosen)
    if NO_ANSWER not in answers:
        return answers

    # The surer pairs force a relation that no label expresses, such as a partial overlap.
    answers = _search(ballot, witness(events, ballot.pairs[list(decisive)], list(decisive.values())))

    # Without inverses, no single move may lead out of that. Start again from one label for all pairs.
    for meaning in filter(None, labels.meanings):
        if NO_ANSWER in answers and not (uniform := Closure.of(pairs, [meaning] * len(pairs))).contradictory.any():
            answers = _search(ballot, witness(events, pairs[uniform.reduced], [meaning] * uniform.reduced.sum()))
    return answers


def _surest_first(ballot: Ballot) -> tuple[Indices, dict[int, str]]:
    """Each pair takes its best option that fits those of surer pairs. Also returns the meanings that imply the rest."""
    chosen, decisive = np.zeros(len(ballot.pairs), dtype=np.int64), {}
    for window in windows(ballot.pairs):
        scores, order = ballot.scores[window.rows], window.order
        turns = np.argsort(-scores.max(axis=1), kind="stable")
        preferences = np.argsort(-scores[turns], axis=1, kind="stable").tolist()
        rows, pairs = window.rows[turns].tolist(), window.pairs[turns].tolist()
        for row, (source, target), options in zip(rows, pairs, preferences, strict=True):
            known = order.known(source, target)
            for option in options:  # saying nothing always fits
                if compatible(known, meaning := ballot.meanings[option]):
                    break
            chosen[row] = option
            if meaning and not implies(known, meaning):
                order.add(source, target, meaning)
                decisive[row] = meaning
    return chosen, decisive


def _search(ballot: Ballot, start: Timeline) -> Indices:
    """Improves the timeline, then gives each pair its best option that holds on it."""
    holds = np.array([[allowed(meaning) >> i & 1 for meaning in ballot.meanings] for i in range(len(RELATIONS))], bool)
    scores = np.stack([ballot.scores[:, options].max(axis=1) for options in holds], axis=1)
    relations = relations_in(improve(start, ballot.pairs, scores), ballot.pairs)
    return ballot.answers(np.where(holds[relations], ballot.scores, -np.inf).argmax(axis=1))
