"""The evaluation stage: the system's predictions, and its scores beside two baselines."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Split
from gdllm_core.errors import InputError
from gdllm_core.evaluation.answer_key import AnswerKey
from gdllm_core.evaluation.metrics import relation_mask
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.pair_table import NO_ANSWER, build_table, label_names


def evaluate(corpus: Corpus, probabilities: Path, graph: Path, out: Path) -> dict[str, Any]:
    """Write `out/predictions.parquet` and return the metrics. `graph` is the folder that `train_graph` filled."""
    refiner = Refiner.load(graph)
    if refiner.labels.names != corpus.labels.names:
        raise InputError(
            f"{graph} answers {', '.join(refiner.labels.names)}, but the corpus has {', '.join(corpus.labels.names)}. "
            "Train the graph on this corpus."
        )
    metrics = predict_and_score(ScoredPairs.read(corpus, probabilities), refiner, ("dev", "test"), "train", out)
    return metrics | {"corpus": corpus.name, "notes": [*corpus.notes, *metrics["notes"]]}


def predict_and_score(
    alone: ScoredPairs, refiner: Refiner, splits: Sequence[Split], majority_from: Split, out: Path
) -> dict[str, Any]:
    """Predicts every pair and scores the labelled ones. A split that has none of those has None for its scores."""
    system = replace(alone, probabilities=refiner.refine(alone.documents, alone.probabilities))
    predicted = refiner.rule.decode(system)
    table = build_table(system.documents, system.labels, system.probabilities)
    table = table.append_column("predicted", pa.array(label_names(predicted, system.labels), pa.string()))
    out.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, out / "predictions.parquet")

    majority = _commonest_relation(alone.split(majority_from))
    ours, without_graph, always = (dict[str, Any]((split, None) for split in splits) for _ in range(3))
    notes = []
    for split in splits:
        refined, raw = system.split(split), alone.split(split)
        key = AnswerKey(raw.documents, raw.labels)
        if key.unlabelled:
            notes.append(f"Pairs of the {split} split without a label, predicted but not scored: {key.unlabelled:,}.")
        if len(key.gold):
            rows = np.array([document.split == split for document in alone.documents])[alone.owners()]
            ours[split] = without_graph[split] = key.mark(refined.probabilities, refiner.rule, predicted[rows])
            if refiner.model is not None:
                rule = refiner.language_model_rule
                without_graph[split] = key.mark(raw.probabilities, rule, rule.decode(raw))
            always[split] = key.mark_constant(majority)
    if unanswered := (predicted == NO_ANSWER).sum():
        notes.append(
            f"Pairs left without a prediction, because none of {', '.join(alone.labels.names)} agrees with the "
            f"other predictions: {unanswered:,}. They count as missed."
        )
    return {
        **ours,
        "language_model": without_graph,
        "majority": {"label": alone.labels.names[majority], **always},
        "graph": asdict(refiner.choice),
        "notes": notes,
    }


def _commonest_relation(pairs: ScoredPairs) -> int:
    """Never VAGUE, whose micro-F1 would be zero by definition."""
    counts = np.bincount(AnswerKey(pairs.documents, pairs.labels).gold, minlength=len(pairs.labels))
    return int(np.where(relation_mask(pairs.labels), counts, -1).argmax())
