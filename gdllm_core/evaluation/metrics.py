"""Scores of predicted labels against gold ones. VAGUE means "no relation", and 0 / 0 is 0."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdllm_core.labels import LabelSet

Indices = NDArray[np.int64]  # [pairs]
Counts = NDArray[np.int64]  # [..., 3]: correct, predicted, gold

LAST_BUCKET = 6
RESAMPLES = 2000


def micro_f1(gold: Indices, predicted: Indices, labels: LabelSet) -> float:
    """The headline score, from indices into `labels`."""
    return float(_f1(_relation_counts(gold, predicted, labels).sum(axis=0)))


def score_pairs(
    gold: Indices,
    predicted: Indices,
    probabilities: NDArray[np.float32],
    distances: Indices,
    documents: Indices,
    labels: LabelSet,
) -> dict[str, Any]:
    """Every metric of one system on one split. `documents` tells which pairs share a document."""
    counts = _relation_counts(gold, predicted, labels)
    micro = _scores(counts.sum(axis=0), "micro_f1")

    confusion = np.bincount(gold * len(labels) + predicted, minlength=len(labels) ** 2).reshape(len(labels), -1)
    class_counts = np.stack([confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)], axis=1)
    is_relation = _is_relation(labels)
    macro = float(_f1(class_counts[is_relation]).mean())
    best_relation = np.where(is_relation, probabilities, -1).argmax(axis=1)

    return {
        "pairs": len(gold),
        **micro,
        "micro_f1_interval": _bootstrap_interval(counts, documents),
        "accuracy": float(_ratio(confusion.trace(), len(gold))),
        "accuracy_without_vague": float(_ratio((best_relation == gold).sum(), is_relation[gold].sum())),
        "macro_f1": macro,
        "micro_macro_gap": micro["micro_f1"] - macro,
        "per_class": {
            name: {**_scores(row, "f1"), "pairs": int(row[2])}
            for name, row in zip(labels.names, class_counts, strict=True)
        },
        "confusion": {"labels": list(labels.names), "counts": confusion.tolist()},
        "by_distance": _by_distance(counts, distances),
    }


def paired_bootstrap(
    gold: Indices, first: Indices, second: Indices, documents: Indices, labels: LabelSet
) -> tuple[float, float, float, float]:
    """By how much `first` beats `second`: the difference, the two ends of its 95% interval, and a two-sided p-value.

    Each system is [runs, pairs] of predictions, and scores the mean micro-F1 of its runs. A resample draws the same
    documents for both systems, and each system's runs anew, so that the luck of the seeds counts as well.
    """
    random = np.random.default_rng(0)
    systems = [
        np.stack([_by_document(_relation_counts(gold, run, labels), documents) for run in runs])
        for runs in (first, second)
    ]  # each [runs, documents, 3]
    scores = [_f1(totals.sum(axis=1)).mean() for totals in systems]
    differences = np.empty(RESAMPLES)
    for i in range(RESAMPLES):
        drawn = _draw(systems[0].shape[1], random)
        ours, theirs = (_f1(drawn @ totals) @ _draw(len(totals), random) / len(totals) for totals in systems)
        differences[i] = ours - theirs
    differences = differences.round(12)  # so that equal scores tie whatever the order of summing
    low, high = np.quantile(differences, [0.025, 0.975])
    tail = min((differences <= 0).sum(), (differences >= 0).sum())
    return float(scores[0] - scores[1]), float(low), float(high), min(1.0, float(2 * (tail + 1) / (RESAMPLES + 1)))


def _is_relation(labels: LabelSet) -> NDArray[np.bool_]:
    return np.array([i != labels.vague for i in range(len(labels))])


def _relation_counts(gold: Indices, predicted: Indices, labels: LabelSet) -> Counts:
    """What each pair adds to the micro scores."""
    is_relation = _is_relation(labels)
    columns = [is_relation[gold] & (gold == predicted), is_relation[predicted], is_relation[gold]]
    return np.stack(columns, axis=1).astype(np.int64)


def _ratio(part: ArrayLike, whole: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.divide(part, np.maximum(whole, 1)))


def _f1(counts: Counts) -> NDArray[np.float64]:
    return _ratio(2 * counts[..., 0], counts[..., 1] + counts[..., 2])


def _scores(counts: Counts, f1_name: str) -> dict[str, float]:
    correct, predicted, gold = counts
    scores = {"precision": _ratio(correct, predicted), "recall": _ratio(correct, gold), f1_name: _f1(counts)}
    return {name: float(score) for name, score in scores.items()}


def _by_document(counts: Counts, documents: Indices) -> Counts:
    found, owners = np.unique(documents, return_inverse=True)
    totals = np.zeros((len(found), 3), dtype=np.int64)
    np.add.at(totals, owners, counts)
    return totals


def _draw(size: int, random: np.random.Generator) -> NDArray[np.int64]:
    """How often each of `size` things comes up in one resample."""
    return np.bincount(random.integers(size, size=size), minlength=size)


def _bootstrap_interval(counts: Counts, documents: Indices) -> list[float]:
    """The central 95% of micro-F1 over resampled documents, since the pairs of a document are not independent."""
    totals, random = _by_document(counts, documents), np.random.default_rng(0)
    samples = np.stack([_draw(len(totals), random) @ totals for _ in range(RESAMPLES)])
    return [float(end) for end in np.quantile(_f1(samples), [0.025, 0.975])]


def _by_distance(counts: Counts, distances: Indices) -> list[dict[str, Any]]:
    buckets = []
    for distance in range(LAST_BUCKET + 1):
        inside = counts[np.minimum(distances, LAST_BUCKET) == distance]
        scores = _scores(inside.sum(axis=0), "micro_f1")
        name = f"{distance}+" if distance == LAST_BUCKET else str(distance)
        buckets.append({"distance": name, "pairs": len(inside), **(scores if len(inside) else dict.fromkeys(scores))})
    return buckets
