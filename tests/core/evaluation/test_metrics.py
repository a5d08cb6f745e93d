import json

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support

from gdllm_core.evaluation.metrics import distance_buckets, micro_f1, score_pairs
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import NO_ANSWER

LABELS = LabelSet(("BEFORE", "AFTER", "VAGUE"))


def score(gold, predicted, documents):
    gold, predicted = np.array(gold), np.array(predicted)
    return score_pairs(gold, predicted, np.eye(3)[predicted], np.zeros_like(gold), np.array(documents), LABELS)


@pytest.mark.parametrize("seed", range(12))
def test_every_metric_agrees_with_scikit_learn(seed):
    random = np.random.default_rng(seed)
    names = random.choice(
        ["BEFORE", "AFTER", "INCLUDES", "IS_INCLUDED", "SIMULTANEOUS", "EQUAL"], random.integers(2, 6), replace=False
    ).tolist()
    labels = LabelSet.of([*names, "OTHER", *["VAGUE"] * (seed % 3)])
    size, every = (6, 200)[seed % 2], list(range(len(labels)))
    gold, predicted = random.integers(len(labels), size=(2, size))
    probabilities, distances = random.dirichlet(np.ones(len(labels)), size), random.integers(10, size=size)
    relations = [i for i in every if labels.names[i] != "VAGUE"]

    def reference(average, labels=relations, rows=slice(None)):
        return precision_recall_fscore_support(
            gold[rows], predicted[rows], labels=labels, average=average, zero_division=0
        )

    scores = score_pairs(gold, predicted, probabilities, distances, random.integers(4, size=size), labels)

    occurring = [i for i in relations if i in gold or i in predicted]
    micro, macro = reference("micro")[:3], reference("macro", occurring)[2]
    assert scores["pairs"] == size
    assert (scores["precision"], scores["recall"], scores["micro_f1"]) == pytest.approx(micro)
    assert micro_f1(gold, predicted, labels) == scores["micro_f1"]
    assert (scores["macro_f1"], scores["micro_macro_gap"]) == pytest.approx((macro, micro[2] - macro))
    assert scores["accuracy"] == pytest.approx(accuracy_score(gold, predicted))
    kept, best = np.isin(gold, relations), np.array(relations)[probabilities[:, relations].argmax(axis=1)]
    assert scores["accuracy_without_vague"] == pytest.approx(accuracy_score(gold[kept], best[kept]))
    for key, expected in zip(("precision", "recall", "f1", "pairs"), reference(None, every), strict=True):
        assert [scores["per_class"][name][key] for name in labels.names] == pytest.approx(expected)
    assert scores["confusion"]["counts"] == confusion_matrix(gold, predicted, labels=every).tolist()

    assert [bucket["distance"] for bucket in scores["by_distance"]] == ["0", "1", "2", "3", "4", "5", "6+"]
    for distance, bucket in enumerate(scores["by_distance"]):
        rows = distances >= 6 if distance == 6 else distances == distance
        expected = pytest.approx(reference("micro", rows=rows)[:3]) if rows.any() else (None, None, None)
        assert (bucket["precision"], bucket["recall"], bucket["micro_f1"]) == expected
        assert bucket["pairs"] == rows.sum()


def test_the_interval_agrees_with_scipys_bootstrap_over_documents():
    random = np.random.default_rng(0)
    gold = random.integers(3, size=(30, 20))  # [documents, pairs]
    predicted = np.where(random.random(gold.shape) < random.random((30, 1)), gold, (gold + 1) % 3)

    def statistic(chosen):
        return micro_f1(gold[chosen].ravel(), predicted[chosen].ravel(), LABELS)

    expected = bootstrap((np.arange(30),), statistic, n_resamples=2000, method="percentile", random_state=random)
    first, again = (score(gold.ravel(), predicted.ravel(), np.arange(30).repeat(20)) for _ in range(2))
    assert first["micro_f1_interval"] == pytest.approx(expected.confidence_interval, abs=0.015)
    assert first == again


def test_nothing_but_vague_scores_zero_and_not_nan():
    scores = json.loads(json.dumps(score([2, 2], [2, 2], [0, 0]), allow_nan=False))
    assert [scores[key] for key in ("micro_f1", "macro_f1", "accuracy_without_vague", "accuracy")] == [0, 0, 0, 1]
    assert scores["micro_f1_interval"] == [0, 0]


def test_no_answer_costs_recall_but_not_precision():
    gold, predicted = np.array([0, 1, 1]), np.array([0, 1, NO_ANSWER])
    scores = score_pairs(gold, predicted, np.eye(2)[gold], gold, gold, LabelSet(("BEFORE", "AFTER")))
    assert (scores["precision"], scores["recall"], scores["accuracy"]) == pytest.approx((1, 2 / 3, 2 / 3))
    assert scores["per_class"]["AFTER"] == pytest.approx({"precision": 1, "recall": 0.5, "f1": 2 / 3, "pairs": 2})
    assert scores["confusion"]["counts"] == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("longest", "parts"),
    [
        (10, {}),
        (11, {"6-10": 5, "11-20": 1}),
        (40, {"6-10": 5, "11-20": 10, "21-40": 20}),
        (200, {"6-10": 5, "11-20": 10, "21-40": 20, "41-80": 40, "81+": 120}),
    ],
)
def test_the_last_bucket_is_split_as_far_as_the_pairs_reach(longest, parts):
    sizes = {name: inside.sum() for name, inside in distance_buckets(np.arange(longest + 1)).items()}
    assert sizes == dict.fromkeys("012345", 1) | {"6+": longest - 5} | parts
