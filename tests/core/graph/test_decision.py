import numpy as np
import pytest

from gdllm_core.graph.curves import steady_peak
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.labels import LabelSet
from tests.core.graph.synthetic import LABELS, noisy_pairs


def test_a_broad_hill_beats_a_higher_spike():
    assert steady_peak([0, 0, 10, 0, 0, 6, 7, 8, 7, 6], spread=1, preferred=0) == 7


def test_a_flat_curve_gives_the_preferred_point():
    assert steady_peak([0.3] * 9, spread=2, preferred=5) == 5


def test_the_weight_applies_to_vague_alone():
    rows = np.float32([[0.3, 0.1, 0.1, 0.5], [0.1, 0.6, 0.1, 0.2]])
    assert [DecisionRule(LABELS, weight).decide(rows).tolist() for weight in (0.5, 1, 4)] == [[0, 1], [3, 1], [3, 3]]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("bias", [1 / 16, 16])
def test_fitting_undoes_a_bias_in_vague(seed, bias):
    pairs = noisy_pairs(seed=seed)
    biased, gold = pairs.probabilities * np.float32([1, 1, 1, bias]), pairs.gold()
    rule = DecisionRule.fit(LABELS, biased, gold)
    assert 1 / 4 <= rule.vague_weight * bias <= 4
    assert rule.score(biased, gold) > DecisionRule(LABELS).score(biased, gold)


def test_a_model_that_is_right_but_unsure_is_left_alone():
    gold = noisy_pairs().gold()
    assert DecisionRule.fit(LABELS, 0.225 + 0.1 * np.eye(4)[gold], gold).vague_weight == 1


def test_without_vague_the_likeliest_label_is_the_answer():
    pairs = noisy_pairs(LabelSet(("BEFORE", "AFTER")))
    rule = DecisionRule.fit(pairs.labels, pairs.probabilities, pairs.gold())
    assert rule.vague_weight == 1
    np.testing.assert_array_equal(rule.decide(pairs.probabilities), pairs.probabilities.argmax(axis=1))
