from itertools import permutations

import numpy as np
import pytest

from gdllm_core.decoding import windows
from gdllm_core.decoding.decoder import decode
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import NO_ANSWER
from tests.core.decoding.brute_force import (
    MATRES,
    POINTS,
    TBDENSE,
    TDDMAN,
    TIMEML,
    consistent,
    holds,
    models,
    some_pairs,
    timelines,
)

OWN = LabelSet.closed(["BEFORE", "CAUSES"], {"CAUSES": "CAUSED_BY"})
NESTING = LabelSet(("INCLUDES", "IS_INCLUDED"))
COMPLETE = pytest.mark.parametrize(
    "labels", [TBDENSE, TDDMAN, MATRES, POINTS, TIMEML, OWN, NESTING], ids=lambda labels: "-".join(labels.names)
)


def noise(pairs, labels, random):
    return random.dirichlet(np.full(len(labels), 0.5), len(pairs))


def answer(labels, *rows):
    """Rows are (source, target, {label: weight})."""
    weights = np.array([[row[2].get(name, 0) for name in labels.names] for row in rows], dtype=float)
    return [(*labels.names, None)[i] for i in decode(np.array([row[:2] for row in rows]), weights, labels)]


@COMPLETE
def test_some_timeline_satisfies_the_answers_and_consistent_favourites_are_kept(labels):
    random, changed = np.random.default_rng(0), 0
    for _ in range(80):
        pairs = some_pairs(4, random, random.uniform(0.6, 1))
        weights = noise(pairs, labels, random)
        answers, favourites = decode(pairs, weights, labels), weights.argmax(axis=1)
        assert NO_ANSWER not in answers
        assert len(models(4, pairs, [labels.meanings[i] for i in answers]))
        if len(models(4, pairs, [labels.meanings[i] for i in favourites])):
            assert answers.tolist() == favourites.tolist()
        changed += (answers != favourites).any()
    assert 0 < changed < 80


@pytest.mark.parametrize("labels", [TBDENSE, TDDMAN, MATRES])
def test_the_answers_come_close_to_the_best_consistent_ones(labels):
    random, pairs = np.random.default_rng(0), np.transpose(np.triu_indices(4, 1))
    true = np.array([[holds(timelines(4), pair, meaning) for meaning in labels.meanings] for pair in pairs])
    ours = best = 0
    for _ in range(60):
        weights = noise(pairs, labels, random)
        best += np.where(true, weights[..., None], -np.inf).max(axis=1).sum(axis=0).max()
        ours += weights[range(6), decode(pairs, weights, labels)].sum()
    assert 0.95 * best < ours < best + 1e-9


@COMPLETE
@pytest.mark.parametrize(("events", "reach", "window"), [(30, 30, 300), (30, 30, 4), (70, 4, 5)])
def test_larger_documents_are_consistent_across_windows(labels, events, reach, window, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_EVENTS", window)
    random = np.random.default_rng(0)
    for share in (0.3, 1):
        pairs = some_pairs(events, random, share, reach)
        answers = decode(pairs, noise(pairs, labels, random), labels)
        assert NO_ANSWER not in answers and consistent(pairs, answers, labels)


@COMPLETE
def test_neither_the_direction_nor_the_order_of_the_rows_matters(labels):
    random, inverses = np.random.default_rng(0), np.array(labels.inverses)
    for _ in range(5):
        pairs = some_pairs(12, random)
        weights, shuffle = noise(pairs, labels, random), random.permutation(len(pairs))
        turned = decode(pairs[shuffle, ::-1], weights[shuffle][:, inverses], labels)
        assert inverses[turned].tolist() == decode(pairs, weights, labels)[shuffle].tolist()


@COMPLETE
def test_a_pair_asked_both_ways_or_twice_gets_one_answer(labels):
    random = np.random.default_rng(0)
    once = some_pairs(9, random)
    pairs = np.concatenate([once, once, once[:, ::-1]])
    first, again, backwards = decode(pairs, noise(pairs, labels, random), labels).reshape(3, -1)
    assert first.tolist() == again.tolist() == [labels.inverses[i] for i in backwards]


def test_a_cycle_through_a_thousand_events_breaks_at_its_weakest_link():
    chain = [(i, i + 1, {"BEFORE": 0.9, "VAGUE": 0.1}) for i in range(999)]
    assert answer(MATRES, *chain, (0, 999, {"AFTER": 0.6, "VAGUE": 0.4})) == ["BEFORE"] * 999 + ["VAGUE"]


def test_vague_and_unknown_labels_constrain_nothing():
    for labels, free in ((TBDENSE, "VAGUE"), (OWN, "CAUSED_BY")):
        rows = [(0, 1, {"BEFORE": 1}), (1, 2, {"BEFORE": 1}), (0, 2, {free: 0.6, "BEFORE": 0.4})]
        assert answer(labels, *rows) == ["BEFORE", "BEFORE", free]


def overlap(*last):
    """Event 2 lies in both 0 and 1, and 0 starts and ends first."""
    sure = [(0, 2, "INCLUDES"), (1, 2, "INCLUDES"), (0, 3, "INCLUDES"), (3, 1, "BEFORE"), (0, 4, "BEFORE")]
    return [*((i, j, {label: 1}) for i, j, label in [*sure, (1, 4, "INCLUDES")]), *last]


def test_an_overlap_that_no_label_expresses_is_undone_at_least_cost():
    assert answer(TDDMAN, *overlap()) == [next(iter(row[2])) for row in overlap()]
    rows = overlap((0, 1, {"BEFORE": 0.8, "INCLUDES": 0.2}))
    found = answer(TDDMAN, *rows)
    assert found[-1] == "BEFORE"
    assert sum(label not in row[2] for label, row in zip(found, rows, strict=True)) == 1


def test_labels_without_inverses_are_answered_wherever_one_of_them_fits_every_pair():
    random = np.random.default_rng(0)
    for names, ordered in ((("BEFORE", "INCLUDES"), True), (("BEFORE", "INCLUDES", "SIMULTANEOUS"), False)):
        labels = LabelSet(names)
        for _ in range(10):
            pairs = np.sort(some_pairs(10, random), axis=1) if ordered else some_pairs(10, random)
            answers = decode(pairs, noise(pairs, labels, random), labels)
            assert NO_ANSWER not in answers and consistent(pairs, answers, labels)


def test_a_pair_that_no_label_can_fit_gets_no_answer():
    rows = [(0, 1, {"BEFORE": 0.9, "INCLUDES": 0.1}), (1, 2, {"BEFORE": 0.8, "INCLUDES": 0.2})]
    rows.append((2, 0, {"BEFORE": 0.6, "INCLUDES": 0.4}))
    for order in permutations(range(3)):
        found = answer(LabelSet(("BEFORE", "INCLUDES")), *(rows[i] for i in order))
        assert found == [("BEFORE", "BEFORE", None)[i] for i in order]


def test_the_reverse_of_a_label_without_an_inverse_claims_nothing():
    rows = [(1, 0, {"BEFORE": 0.9, "VAGUE": 0.1}), (0, 1, {"BEFORE": 0.6, "VAGUE": 0.4})]
    assert answer(LabelSet(("BEFORE", "VAGUE")), *rows) == ["BEFORE", "VAGUE"]
    rows = [(0, 1, {"CAUSES": 0.9, "ENABLES": 0.1}), (1, 0, {"CAUSES": 0.4, "ENABLES": 0.6})]
    assert answer(LabelSet(("CAUSES", "ENABLES")), *rows) == ["CAUSES", "ENABLES"]
