import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from sklearn.metrics import f1_score

from gdllm_core.corpora.dataset import read_dataset
from gdllm_core.documents import Relation
from gdllm_core.errors import InputError
from gdllm_core.evaluation.results import evaluate
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import probabilities_of, read_table, schema
from tests.core.decoding.brute_force import consistent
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
from tests.core.decoding.brute_force import consistent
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


@pytest.mark.parametrize("kind", get_args(GraphSettings.model_fields["kind"].annotation))
def test_every_graph_kind_answers_consistently_and_the_same_both_ways_round(kind, tmp_path):
    pairs = noisy_pairs(skill=0.5)
    metrics = run_stages(pairs, tmp_path, kind=kind)
    predicted = read_table(tmp_path / "predictions.parquet")["predicted"].to_pylist()
    answers = iter(map(LABELS.names.index, predicted))
    assert all(consistent(d.pairs(), [next(answers) for _ in d.relations], LABELS) for d, _ in pairs.by_document())
    for system in (metrics, metrics["language_model"]):
        assert system["test"]["contradictions"] == 0
    alone = metrics["language_model"]["test"]
    assert alone["before_decoding"]["contradictions"] > 0 and alone["changed_by_decoding"] > 0

    refiner, inverses = Refiner.load(tmp_path / "graph"), list(LABELS.inverses)
    turned = [replace(d, relations=tuple(Relation(r.target, r.source) for r in d.relations)) for d in pairs.documents]
    backwards = refiner.decode(turned, refiner.refine(turned, pairs.probabilities[:, inverses]))
    assert backwards == [LABELS.names[inverses[LABELS.names.index(name)]] for name in predicted]


def test_the_language_models_scores_are_those_of_a_run_without_a_graph(tmp_path):
    with_graph, without = (run_stages(PAIRS, tmp_path / kind, kind=kind) for kind in ("gcn", "none"))
    assert with_graph["language_model"] == {"dev": without["dev"], "test": without["test"]}

    rule, test = Refiner.load(tmp_path / "none" / "graph").rule, PAIRS.split("test")
    assert without["test"]["before_decoding"]["micro_f1"] == rule.score(test.probabilities, test.gold())
    assert without["test"]["micro_f1"] == rule.decoded_score(test)


@pytest.mark.parametrize("labelled", [0, 2])
def test_test_pairs_without_labels_are_predicted_and_not_scored(labelled, tmp_path):
    def withheld(d):
        return replace(
            d, relations=(*d.relations[:labelled], *(replace(r, label=None) for r in d.relations[labelled:]))
        )

    whole = run_stages(PAIRS, tmp_path, kind="none")
    corpus = read_dataset(tmp_path / "inputs", tmp_path / "answers")
    corpus = replace(corpus, documents=tuple(withheld(d) if d.split == "test" else d for d in corpus.documents))
    metrics = evaluate(corpus, tmp_path / "probabilities.parquet", tmp_path / "graph", tmp_path / "part")

    table = read_table(tmp_path / "part" / "predictions.parquet")
    assert table["predicted"] == read_table(tmp_path / "predictions.parquet")["predicted"]
    assert metrics["dev"] == whole["dev"]
    assert f"not scored: {table['gold'].null_count}." in metrics["notes"][-1]
    if labelled:
        rows = [row for row in table.to_pylist() if row["split"] == "test" and row["gold"]]
        assert metrics["test"]["pairs"] == len(rows) == 10
        assert metrics["test"]["accuracy"] == np.mean([row["gold"] == row["predicted"] for row in rows])
    else:
        assert metrics["test"] is metrics["language_model"]["test"] is metrics["majority"]["test"] is None


def test_a_pair_that_no_label_fits_is_left_empty_and_reported(tmp_path):
    cycle = [(0, 1, "BEFORE"), (1, 2, "INCLUDES"), (2, 0, "BEFORE")]
    documents = [document([None] * 3, cycle, split, split) for split in ("train", "dev", "test")]
    probabilities = np.float32([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]] * 3)
    metrics = run_stages(ScoredPairs(documents, LabelSet(("BEFORE", "INCLUDES")), probabilities), tmp_path, kind="none")
    assert read_table(tmp_path / "predictions.parquet")["predicted"].to_pylist() == ["BEFORE", "INCLUDES", None] * 3
    assert [metrics["test"][key] for key in ("precision", "contradictions", "gold_contradictions")] == [1, 0, 1]
    assert "without a prediction" in metrics["notes"][-1]
