import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

from gdllm_core.corpora.dataset import read_dataset
from gdllm_core.errors import InputError
from gdllm_core.evaluation.results import evaluate
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import probabilities_of, read_table, schema
from tests.core.graph.synthetic import LABELS, document, noisy_pairs, run_stages

PAIRS = noisy_pairs()


def test_the_metrics_follow_from_the_predictions_file(tmp_path):
    metrics = json.loads(json.dumps(run_stages(PAIRS, tmp_path, kind="gcn"), allow_nan=False))
    table = read_table(tmp_path / "predictions.parquet")
    rows = table.to_pylist()

    assert table.column_names == [*schema(LABELS).names, "predicted"]
    assert [(row["doc_id"], row["source"], row["target"], row["gold"]) for row in rows] == [
        (d.id, r.source, r.target, r.label) for d in PAIRS.documents for r in d.relations
    ]
    assert not np.allclose(probabilities_of(table, LABELS), PAIRS.probabilities)
    assert (metrics["corpus"], metrics["notes"]) == ("made-up", ["A note."])
    for split in ("dev", "test"):
        gold, predicted, distances = (
            [r[k] for r in rows if r["split"] == split] for k in ("gold", "predicted", "distance")
        )
        expected = f1_score(gold, predicted, labels=LABELS.names[:3], average="micro")
        assert metrics[split]["micro_f1"] == pytest.approx(expected)
        assert [bucket["pairs"] for bucket in metrics[split]["by_distance"]] == [distances.count(d) for d in range(7)]


def test_shuffling_test_labels_changes_no_prediction(tmp_path):
    random = np.random.default_rng(0)

    def shuffled(d):
        labels = random.permutation([r.label for r in d.relations]).tolist()
        return replace(d, relations=tuple(replace(r, label=x) for r, x in zip(d.relations, labels, strict=True)))

    other = replace(PAIRS, documents=[shuffled(d) if d.split == "test" else d for d in PAIRS.documents])
    run_stages(PAIRS, tmp_path / "a", kind="paper")
    run_stages(other, tmp_path / "b", kind="paper")
    first, second = (read_table(tmp_path / name / "predictions.parquet") for name in "ab")
    assert first["gold"] != second["gold"]
    assert first.drop_columns("gold") == second.drop_columns("gold")


def test_the_majority_class_is_the_commonest_training_relation(tmp_path):
    def labelled(split, counts):
        labels = list(Counter(counts).elements())
        return document([None] * 9, [(0, j + 1, label) for j, label in enumerate(labels)], split, split)

    held_out = {"BEFORE": 6, "AFTER": 1, "VAGUE": 1}
    documents = [labelled("train", {"VAGUE": 5, "AFTER": 2, "BEFORE": 1})]
    documents += [labelled("dev", held_out), labelled("test", held_out)]
    pairs = replace(PAIRS, documents=documents, probabilities=PAIRS.probabilities[:24])
    majority = run_stages(pairs, tmp_path, kind="none")["majority"]
    assert majority["label"] == "AFTER"
    assert (majority["test"]["precision"], majority["test"]["recall"]) == pytest.approx((1 / 8, 1 / 7))


def test_without_a_graph_torch_is_not_imported(tmp_path):
    script = f"""
import pathlib, sys
from tests.core.graph.synthetic import noisy_pairs, run_stages
run_stages(noisy_pairs(), pathlib.Path({str(tmp_path)!r}), kind="none")
print("torch" in sys.modules)
"""
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).strip() == "False"


def test_inputs_that_do_not_belong_together_say_what_to_do(tmp_path):
    run_stages(PAIRS, tmp_path, kind="none")
    corpus = read_dataset(tmp_path / "inputs", tmp_path / "answers")
    for wrong, advice in [
        (replace(corpus, documents=corpus.documents[::-1]), "Export it again"),
        (replace(corpus, labels=LabelSet((*LABELS.names, "OTHER"))), "Train the graph on this corpus"),
    ]:
        with pytest.raises(InputError, match=advice):
            evaluate(wrong, tmp_path / "probabilities.parquet", tmp_path / "graph", tmp_path)


def test_probabilities_that_are_not_numbers_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"Lower finetune\.learning_rate"):
        run_stages(replace(PAIRS, probabilities=PAIRS.probabilities * np.nan), tmp_path, kind="none")
