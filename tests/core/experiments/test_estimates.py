from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gdllm_core.evaluation.metrics import distance_buckets, score_pairs
from gdllm_core.experiments.distributions import reliability
from gdllm_core.experiments.estimates import Answers, Scores
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import NO_ANSWER

LABELS = LabelSet(("BEFORE", "AFTER", "EQUAL", "VAGUE"))


def answers(right, seed=0, system="a", pairs=600):
    """A system with one run for each share in `right`, on a test set that is always the same."""
    corpus, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    gold, documents, distances = (corpus.integers(top, size=pairs) for top in (4, 20, 9))
    predicted = np.stack(
        [np.where(random.random(pairs) < share, gold, random.integers(4, size=pairs)) for share in right]
    )
    return Answers(system, LABELS, gold, documents, distances, predicted, np.eye(4, dtype=np.float32)[predicted])


@settings(max_examples=10)
@given(st.integers(0, 99), st.integers(3, 80))
def test_one_run_scores_as_its_metrics_file_does(seed, pairs):
    own = answers([0.5], seed, pairs=pairs)
    own.predicted[0, 0] = NO_ANSWER
    expected = score_pairs(own.gold, own.predicted[0], own.probabilities[0], own.distances, own.documents, LABELS)
    for name in ("precision", "recall", "micro_f1", "macro_f1"):
        assert getattr(own.scores, name).mean == pytest.approx(expected[name])
    assert own.scores.micro_f1.deviation is None
    assert own.scores.micro_f1.interval == pytest.approx(expected["micro_f1_interval"])
    assert own.scores.label_f1(2).mean == pytest.approx(expected["per_class"]["EQUAL"]["f1"])
    far = Scores(own, distance_buckets(own.distances)["6+"])
    assert far.micro_f1.mean == pytest.approx(expected["by_distance"][6]["micro_f1"] or 0)


def test_seeds_that_disagree_widen_the_interval():
    steady, erratic = (answers(right).scores.micro_f1 for right in ([0.5] * 3, [0.2, 0.5, 0.8]))
    assert erratic.deviation > 5 * steady.deviation
    assert np.ptp(erratic.interval) > 3 * np.ptp(steady.interval)


def test_pairing_finds_a_small_steady_gain_that_the_intervals_hide():
    worse = answers([0.5])
    better = replace(worse, predicted=np.where(np.arange(600) % 15 == 0, worse.gold, worse.predicted))
    first, second = better.scores.micro_f1, worse.scores.micro_f1
    assert first.interval[0] < second.interval[1]
    assert (first - second).p_value < 0.01
    assert (second - first).p_value == (first - second).p_value
    assert (first - first).p_value == 1


def test_equal_systems_are_rarely_called_different():
    scores = [answers([0.5] * 3, seed, f"system {seed}").scores.micro_f1 for seed in range(30)]
    assert sum((a - b).p_value < 0.05 for a, b in zip(scores[::2], scores[1::2], strict=True)) <= 2


def test_reliability_bins_by_confidence():
    own = answers([1.0], pairs=4)
    probabilities = np.array([[[1, 0, 0, 0], [0.9, 0.1, 0, 0], [0.1, 0.55, 0.35, 0], [0.92, 0.08, 0, 0]]])
    counts, confidence, accuracy = reliability(replace(own, gold=np.array([0, 0, 1, 3]), probabilities=probabilities))
    assert counts.tolist() == [0, 0, 0, 0, 0, 1, 0, 0, 0, 3]
    assert (confidence[9], accuracy[9], accuracy[5]) == pytest.approx((0.94, 2 / 3, 1))


def test_the_luck_of_a_seed_cancels_only_between_graphs_over_one_language_model():
    erratic = answers([0.2, 0.5, 0.8])
    sibling, stranger = replace(erratic), replace(erratic, family="b")
    assert (erratic.scores.micro_f1 - sibling.scores.micro_f1).interval == (0, 0)
    assert (erratic.scores.micro_f1 - stranger.scores.micro_f1).interval[1] > 0.1
