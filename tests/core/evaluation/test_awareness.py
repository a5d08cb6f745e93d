import numpy as np
import pytest

from gdllm_core.evaluation.awareness import Labelling
from gdllm_core.labels import LabelSet
from tests.core.decoding.brute_force import MATRES, TBDENSE, holds, models, some_pairs
from tests.core.graph.synthetic import document


def score(labels, *documents):
    """Each document is rows of (source, target, gold, predicted)."""
    built = [document([None] * 4, [row[:3] for row in rows]) for rows in documents]
    gold, predicted = (
        Labelling(built, np.array([labels.names.index(row[column]) for rows in documents for row in rows]), labels)
        for column in (2, 3)
    )
    return predicted.scores(gold)


def test_implied_relations_are_credited_and_redundant_ones_are_not_counted():
    chain = [(0, 1, "BEFORE", "BEFORE"), (1, 2, "BEFORE", "BEFORE")]
    assert score(TBDENSE, [*chain, (0, 2, "BEFORE", "VAGUE")])["temporal_awareness"] == 1
    scores = score(TBDENSE, [(0, 1, "BEFORE", "VAGUE"), (1, 2, "BEFORE", "VAGUE"), (0, 2, "VAGUE", "BEFORE")], chain)
    assert (scores["awareness_precision"], scores["awareness_recall"]) == (1, 0.5)
    assert scores["temporal_awareness"] == pytest.approx(2 / 3)


def test_labels_without_a_meaning_have_no_temporal_awareness():
    scores = score(LabelSet(("CAUSES", "ENABLES")), [(0, 1, "CAUSES", "CAUSES"), (1, 0, "CAUSES", "CAUSES")])
    assert (scores["temporal_awareness"], scores["contradictions"]) == (None, 0)


@pytest.mark.parametrize("labels", [TBDENSE, MATRES])
def test_the_scores_follow_the_published_definition_worked_on_every_timeline(labels):
    def read(pairs, answers):
        """As TempEval-3's scorer does: an implied link is dropped, and a violating one is counted but not added."""
        possible, reduced, violations = models(4, [], []), [], 0
        for row in sorted(range(len(pairs)), key=lambda row: (np.ptp(pairs[row]), min(pairs[row]))):
            true = holds(possible, pairs[row], labels.meanings[answers[row]])
            reduced += [row] * (not true.all())
            possible, violations = (possible[true], violations) if true.any() else (possible, violations + 1)
        return possible, reduced, violations

    def confirmed(pairs, ours, theirs):
        possible, reduced = read(pairs, theirs)[0], read(pairs, ours)[1]
        found = [ours[i] == theirs[i] or holds(possible, pairs[i], labels.meanings[ours[i]]).all() for i in reduced]
        return np.mean(found or [0])

    random = np.random.default_rng(0)
    for _ in range(25):
        pairs = some_pairs(4, random, 1)
        gold, predicted = random.integers(len(labels), size=(2, len(pairs)))
        rows = [(*pair, labels.names[g], labels.names[p]) for pair, g, p in zip(pairs, gold, predicted, strict=True)]
        scores = score(labels, rows)
        assert scores["awareness_precision"] == pytest.approx(confirmed(pairs, predicted, gold))
        assert scores["awareness_recall"] == pytest.approx(confirmed(pairs, gold, predicted))
        assert scores["contradictions"] == read(pairs, predicted)[2]
