"""Scores of predicted labels against gold ones. VAGUE means "no relation", as does no answer, and 0 / 0 is 0."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import NO_ANSWER, Indices

Counts = NDArray[np.int64]  # [..., 3]: correct, predicted, gold

LAST_BUCKET = 6
LONG_BUCKETS = (LAST_BUCKET, 11, 21, 41, 81)  # where each part of the last bucket begins
RESAMPLES = 2000


def micro_f1(gold: Indices, predicted: Indices, labels: LabelSet) -> float:
    """The headline score, from indices into `labels`."""
    return float(f1(_relation_counts(gold, predicted, labels).sum(axis=0)))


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
    micro = scores_of(counts.sum(axis=0), "micro_f1")

    cells = (gold * len(labels) + predicted)[predicted != NO_ANSWER]
    confusion = np.bincount(cells, minlength=len(labels) ** 2).reshape(len(labels), -1)
    class_counts = np.stack([confusion.diagonal(), confusion.sum(axis=0), np.bincount(gold, None, len(labels))], axis=1)
    is_relation = relation_mask(labels)
    macro = float(macro_f1(class_counts, labels))
    best_relation = np.where(is_relation, probabilities, -1).argmax(axis=1)
    buckets = [_bucket(name, counts[inside]) for name, inside in distance_buckets(distances).items()]

    return {
        "pairs": len(gold),
        **micro,
        "micro_f1_interval": _bootstrap_interval(counts, documents),
        "accuracy": float(ratio(confusion.trace(), len(gold))),
        "accuracy_without_vague": float(ratio((best_relation == gold).sum(), is_relation[gold].sum())),
        "macro_f1": macro,
        "micro_macro_gap": micro["micro_f1"] - macro,
        "per_class": {
            name: {**scores_of(row, "f1"), "pairs": int(row[2])}
            for name, row in zip(labels.names, class_counts, strict=True)
        },
        "confusion": {"labels": list(labels.names), "counts": confusion.tolist()},
        "by_distance": buckets[: LAST_BUCKET + 1],
        "by_long_distance": buckets[LAST_BUCKET + 1 :],
    }


def distance_buckets(distances: Indices) -> dict[str, NDArray[np.bool_]]:
    """The pairs in "0" to "5" and "6+". If some lie beyond "6-10", the parts of "6+" follow, up to the last in use."""
    buckets = {str(distance): distances == distance for distance in range(LAST_BUCKET)}
    buckets[f"{LAST_BUCKET}+"] = distances >= LAST_BUCKET
    longest = distances.max(initial=0)
    if longest >= LONG_BUCKETS[1]:
        parts = [(low, high) for low, high in pairwise(LONG_BUCKETS) if low <= longest]
        buckets |= {f"{low}-{high - 1}": (low <= distances) & (distances < high) for low, high in parts}
    if longest >= LONG_BUCKETS[-1]:
        buckets[f"{LONG_BUCKETS[-1]}+"] = distances >= LONG_BUCKETS[-1]
    return buckets


def relation_mask(labels: LabelSet) -> NDArray[np.bool_]:
    """For each label, whether it is other than "no relation"."""
    return np.array([i != labels.vague for i in range(len(labels))])


def ratio(part: ArrayLike, whole: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.divide(part, np.maximum(whole, 1)))


def f1(counts: Counts) -> NDArray[np.float64]:
    return ratio(2 * counts[..., 0], counts[..., 1] + counts[..., 2])


def macro_f1(class_counts: Counts, labels: LabelSet) -> NDArray[np.float64]:
    """From [..., labels, 3]: the mean F1 of the relations that are annotated or predicted at least once."""
    counts = class_counts[..., relation_mask(labels), :]
    return ratio(f1(counts).sum(axis=-1), counts.any(axis=-1).sum(axis=-1))


def by_document(counts: NDArray[np.int64], documents: Indices) -> NDArray[np.int64]:
    """[pairs, ...] summed to [documents, ...]."""
    found, owners = np.unique(documents, return_inverse=True)
    totals = np.zeros((len(found), *counts.shape[1:]), dtype=np.int64)
    np.add.at(totals, owners, counts)
    return totals


@lru_cache(maxsize=8)
def resamples(size: int, seed: int = 0) -> NDArray[np.int64]:
    """[RESAMPLES, size]: how often each of `size` things comes up in each resample."""
    random = np.random.default_rng(seed)
    counts = np.stack([np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)])
    counts.setflags(write=False)  # Every score on one test set shares it.
    return counts


def _relation_counts(gold: Indices, predicted: Indices, labels: LabelSet) -> Counts:
    """What each pair adds to the micro scores."""
    is_relation = relation_mask(labels)
    answered = is_relation[predicted] & (predicted != NO_ANSWER)
    return np.stack([answered & (gold == predicted), answered, is_relation[gold]], axis=1).astype(np.int64)


def scores_of(counts: Counts, f1_name: str) -> dict[str, float]:
    correct, predicted, gold = counts
    scores = {"precision": ratio(correct, predicted), "recall": ratio(correct, gold), f1_name: f1(counts)}
    return {name: float(score) for name, score in scores.items()}


def _bootstrap_interval(counts: Counts, documents: Indices) -> list[float]:
    """The central 95% of micro-F1 over resampled documents, since the pairs of a document are not independent."""
    totals = by_document(counts, documents)
    return [float(end) for end in np.quantile(f1(resamples(len(totals)) @ totals), [0.025, 0.975])]


def _bucket(name: str, counts: Counts) -> dict[str, Any]:
    scores = scores_of(counts.sum(axis=0), "micro_f1")
    return {"distance": name, "pairs": len(counts), **(scores if len(counts) else dict.fromkeys(scores))}
