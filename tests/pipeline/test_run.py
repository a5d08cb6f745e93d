import json
import random
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.errors import InputError
from gdllm_core.home import home
from gdllm_core.settings import Settings, flatten
from gdllm_tasks.artifacts import digest_of
from gdllm_tasks.execution import STAGE_RUN
from gdllm_tasks.runs import PARENT
from tests.pipeline.harness import STAGES, predictions, rows, runs_of

OUTPUTS = {"probabilities.parquet", "predictions.parquet", "metrics.json", "model", "report.html"}


def redone(metrics):
    return [stage for stage in STAGES if stage not in metrics["reused"]]


def test_the_five_outputs_are_the_artifacts_of_one_readable_row(run, store, tmp_path):
    metrics = run({"graph": "paper"}, out=(out := tmp_path / "out"))

    [row] = rows(store)
    assert {path.name for path in out.iterdir()} == OUTPUTS
    own = {path.name for path in (out / "model").iterdir()}
    assert own == {"language", "events", "graph", "settings.json", "seen.json"}
    (stored := tmp_path / "stored").mkdir()
    store.client.download_artifacts(row.info.run_id, "", str(stored))
    for_mlflow = [path for path in (stored / "model").iterdir() if path.name not in own]
    assert "MLmodel" in {path.name for path in for_mlflow}
    for path in for_mlflow:
        path.unlink()
    assert digest_of(stored) == digest_of(out)
    assert json.loads((out / "metrics.json").read_text())["mlflow_run_id"] == row.info.run_id
    assert list(metrics["seconds"]) == STAGES

    assert row.info.status == "FINISHED"
    assert row.info.run_name.endswith("on sample (one-pass, paper, seed 0)")
    assert row.data.params.keys() == {"preset", *flatten(Settings().model_dump())}
    assert row.data.metrics["test_micro_f1"] == metrics["test"]["micro_f1"]
    assert row.data.metrics["test_micro_f1_majority"] == metrics["majority"]["test"]["micro_f1"]
    curve = store.client.get_metric_history(row.info.run_id, "test_micro_f1_by_distance")
    assert [point.value for point in curve] == [bucket["micro_f1"] for bucket in metrics["test"]["by_distance"]]

    nested = {run.info.run_name: run for run in store.find({PARENT: row.info.run_id}, "FINISHED")}
    assert nested.keys() == set(STAGES)
    assert len(store.client.get_metric_history(nested["finetune"].info.run_id, "train_loss")) > 1
    assert [file.path for file in store.client.list_artifacts(nested["finetune"].info.run_id)] == ["language"]
    assert not [path for path in (home() / "scratch").iterdir() if path.is_dir()]


def test_a_change_redoes_only_what_depends_on_it(run, store, tiny_model, tmp_path):
    model = shutil.copytree(tiny_model("roberta"), tmp_path / "model")
    base = {"model": str(model)}
    assert redone(run(base)) == STAGES

    again = run(base | {"hardware.checkpoint_seconds": 5})
    assert redone(again) == []
    assert set(again["seconds"].values()) == {0}
    second, first = rows(store)
    assert all(second.data.tags[STAGE_RUN + stage] == first.data.tags[STAGE_RUN + stage] for stage in STAGES)
    assert second.data.metrics["test_micro_f1"] == first.data.metrics["test_micro_f1"]

    assert redone(run(base | {"graph": "gcn"})) == ["train_graph", "evaluate"]
    assert redone(run(base | {"finetune.rank": 4})) == STAGES[1:]
    with (model / "config.json").open("a") as config:
        config.write("\n")
    assert redone(run(base))[:2] == ["finetune", "export"]


def test_a_corpus_is_known_by_its_contents_and_not_its_path(run, tmp_path):
    documents = load_corpus("sample").documents
    here, there = tmp_path / "a" / "it's.jsonl", tmp_path / "b" / "it's.jsonl"
    for path in (here, there):
        path.parent.mkdir()
        write_jsonl(documents, path)
    run({"corpus": str(here)})
    assert redone(run({"corpus": str(there)})) == []

    dropped = next(document for document in documents if document.split == "train")
    write_jsonl([document for document in documents if document is not dropped], here)
    assert redone(run({"corpus": str(here)})) == STAGES


def test_one_seed_gives_one_result(run, tmp_path):
    run({"graph": "paper"}, out=tmp_path / "first")
    assert redone(run({"graph": "paper"}, force=True, out=tmp_path / "second")) == STAGES
    run({"graph": "paper", "seed": 1}, out=tmp_path / "other")

    assert predictions(tmp_path / "first") == predictions(tmp_path / "second")
    assert digest_of(tmp_path / "first" / "model") == digest_of(tmp_path / "second" / "model")
    assert predictions(tmp_path / "first") != predictions(tmp_path / "other")


def test_shuffling_test_labels_changes_no_prediction(run, tmp_path):
    corpus = load_corpus("sample")
    labels = [relation.label for document in corpus.split("test") for relation in document.relations]
    random.Random(0).shuffle(labels)
    shuffled = [
        replace(d, relations=tuple(replace(r, label=labels.pop()) for r in d.relations)) if d.split == "test" else d
        for d in corpus.documents
    ]
    settings = {"corpus": str(path := tmp_path / "corpus.jsonl"), "graph": "auto"}
    write_jsonl(corpus.documents, path)
    run(settings, out=tmp_path / "true")
    write_jsonl(shuffled, path)

    assert redone(run(settings)) == ["preprocess", "evaluate"]
    assert redone(run(settings, force=True, out=tmp_path / "shuffled")) == STAGES
    before, after = predictions(tmp_path / "true"), predictions(tmp_path / "shuffled")
    assert before["gold"] != after["gold"]
    assert before.drop_columns("gold") == after.drop_columns("gold")
    exported = pq.read_table(tmp_path / "shuffled" / "probabilities.parquet").to_pylist()
    assert {row["gold"] for row in exported if row["split"] == "test"} == {None}


def test_the_output_folder_keeps_a_users_files(run, tmp_path):
    run({"graph": "paper"}, out=tmp_path)
    own = [tmp_path / "notes.txt", tmp_path / "model" / "card.md"]
    for path in own:
        path.write_text("mine")
    run(out=tmp_path)
    run(out=tmp_path / "fresh")

    assert [path.read_text() for path in own] == ["mine", "mine"]
    assert digest_of(tmp_path / "model" / "graph") == digest_of(tmp_path / "fresh" / "model" / "graph")


@pytest.mark.parametrize(("file", "message"), [("out", "cannot be used"), ("out/model/mine.bin", "not a GDLLM model")])
def test_an_unusable_output_folder_fails_before_any_work(run, store, tmp_path, file, message):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("mine")
    with pytest.raises(InputError, match=message):
        run(out=tmp_path / "out")
    assert (tmp_path / file).read_text() == "mine"
    assert store.find({}) == []


def test_a_bad_model_or_corpus_fails_before_any_work(run, store, tmp_path):
    with pytest.raises(InputError, match=r"has no config\.json"):
        run({"model": str(tmp_path)})
    assert store.find({}) == []

    (corpus := tmp_path / "bad.jsonl").write_text("{")
    with pytest.raises(InputError, match=r"bad\.jsonl, line 1"):
        run({"corpus": str(corpus)})
    [row] = store.find({})
    assert row.info.status == "FAILED"
    assert "line 1" in row.data.tags["gdllm.error"]
    assert runs_of(store, "finetune") == []
