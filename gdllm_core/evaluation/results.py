"""The evaluation stage: the system's predictions, and its scores beside two baselines."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.errors import InputError
from gdllm_core.evaluation.metrics import score_pairs
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.pair_table import build_table


def evaluate(corpus: Corpus, probabilities: Path, graph: Path, out: Path) -> dict[str, Any]:
    """Write `out/predictions.parquet` and return the metrics. `graph` is the folder that `train_graph` filled."""
    if any(relation.label is None for document in corpus.documents for relation in document.relations):
        raise InputError("Evaluation needs a label on every pair. Read the dataset together with its answers.")
    refiner = Refiner.load(graph)
    if refiner.labels != corpus.labels:
        raise InputError(
            f"{graph} answers {', '.join(refiner.labels.names)}, but the corpus has {', '.join(corpus.labels.names)}. "
            "Train the graph on this corpus."
        )
    alone = ScoredPairs.read(corpus, probabilities)
    system = replace(alone, probabilities=refiner.refine(alone.documents, alone.probabilities))

    table = build_table(system.documents, system.labels, system.probabilities)
    predicted = pa.array(refiner.decide(system.probabilities), pa.string())
    out.mkdir(parents=True, exist_ok=True)
    pq.write_table(table.append_column("predicted", predicted), out / "predictions.parquet")

    return {
        **_score_splits(system, refiner.rule),
        "language_model": _score_splits(alone, refiner.language_model_rule),
        "majority": _score_majority(alone),
        "graph": asdict(refiner.choice),
        "corpus": corpus.name,
        "notes": list(corpus.notes),
    }


def _score_splits(pairs: ScoredPairs, rule: DecisionRule) -> dict[str, Any]:
    return {"dev": _score(pairs.split("dev"), rule), "test": _score(pairs.split("test"), rule)}


def _score(pairs: ScoredPairs, rule: DecisionRule) -> dict[str, Any]:
    distances = np.array([distance for document in pairs.documents for distance in document.distances()])
    predicted = rule.decide(pairs.probabilities)
    return score_pairs(pairs.gold(), predicted, pairs.probabilities, distances, pairs.owners(), pairs.labels)


def _score_majority(pairs: ScoredPairs) -> dict[str, Any]:
    """Always the commonest training label other than VAGUE, whose micro-F1 would be zero by definition."""
    counts = np.bincount(pairs.split("train").gold(), minlength=len(pairs.labels))
    label = max((i for i in range(len(counts)) if i != pairs.labels.vague), key=lambda i: counts[i])
    certain = np.zeros_like(pairs.probabilities)
    certain[:, label] = 1
    scores = _score_splits(replace(pairs, probabilities=certain), DecisionRule(pairs.labels))
    return {"label": pairs.labels.names[label], **scores}
