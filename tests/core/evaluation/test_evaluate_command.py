import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from gdllm_cli.main import app
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.errors import InputError
from gdllm_core.model import TrainedModel
from gdllm_core.pair_table import read_table
from gdllm_tasks.model_folder import model_folder
from gdllm_tasks.store import Store

SAMPLE = load_corpus("sample")


def gdllm(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gdllm_cli.terminal.show_logs", lambda: None)  # it would outlast the test
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture(scope="module")
def run(tmp_path_factory, tiny_model):
    """The output folder of a run on the sample. Its MLflow store is beside it."""
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GDLLM_HOME", str(folder / "home"))
        for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
            patch.delenv(name, raising=False)
        settings = ["--graph=gcn", "--set=finetune.epochs=1", "--set=graph.epochs=1"]
        gdllm("run", "--model", tiny_model("roberta"), *settings, "--out", folder / "out")
    return folder / "out"


def metrics_of(folder):
    return json.loads((folder / "metrics.json").read_text())


def written(folder, documents):
    write_jsonl(documents, folder / "mine.jsonl")
    return folder / "mine.jsonl"


def relabelled(change):
    return [
        replace(d, relations=tuple(replace(r, label=change(r.label)) for r in d.relations))
        for d in SAMPLE.split("test")
    ]


def test_on_its_own_corpus_a_model_repeats_its_test_predictions_and_leaves_out_the_rest(run, tmp_path):
    copies = [replace(d, id=f"copy-{d.id}", text=d.text + "\n", split=None) for d in SAMPLE.documents]
    output = gdllm("evaluate", run / "model", written(tmp_path, copies), "--out", tmp_path / "out")

    metrics, seen = metrics_of(tmp_path / "out"), [f"copy-{d.id}" for d in SAMPLE.documents if d.split != "test"]
    assert metrics["test"] == metrics_of(run)["test"] and metrics["left_out"] == seen
    for text in (output, (tmp_path / "out" / "report.html").read_text()):
        assert f"Left out {len(seen)} of {len(copies)} documents" in text
    ours, theirs = (read_table(folder / "predictions.parquet").to_pylist() for folder in (tmp_path / "out", run))
    assert [row["predicted"] for row in ours] == [row["predicted"] for row in theirs if row["split"] == "test"]


def test_a_corpus_of_nothing_but_training_texts_is_scored_only_on_request(run, tmp_path):
    command = ["evaluate", run, written(tmp_path, SAMPLE.split("dev")), "--out", tmp_path / "out"]
    with pytest.raises(InputError, match="--keep-seen"):
        gdllm(*command)
    assert not (tmp_path / "out").exists()
    assert "scores run high" in gdllm(*command, "--keep-seen")
    assert metrics_of(tmp_path / "out")["test"] == metrics_of(run)["dev"]


def test_the_advice_on_labels_that_the_model_lacks_works_as_printed(run, tmp_path, monkeypatch):
    corpus = written(tmp_path, relabelled(lambda label: {"INCLUDES": "CONTAINS", "AFTER": "CAUSES"}.get(label, label)))
    command = ["evaluate", run / "model", corpus, "--out", tmp_path / "out"]
    with monkeypatch.context() as patch, pytest.raises(InputError, match="lacks: CONTAINS, CAUSES") as error:
        patch.delattr(TrainedModel, "scorer")  # the base model is not loaded
        gdllm(*command)
    gdllm(*command, *shlex.split(str(error.value).partition("For example:")[2]))

    ours, theirs = (metrics_of(folder)["test"]["per_class"] for folder in (tmp_path / "out", run))
    assert ours["INCLUDES"]["pairs"] == theirs["INCLUDES"]["pairs"] > 0 == ours["AFTER"]["pairs"]


def test_a_corpus_without_labels_gets_predictions_and_no_scores(run, tmp_path):
    output = gdllm("evaluate", run, written(tmp_path, relabelled(lambda _: None)), "--out", tmp_path / "out")
    table = read_table(tmp_path / "out" / "predictions.parquet")
    assert (table["gold"].null_count, table["predicted"].null_count) == (metrics_of(run)["test"]["pairs"], 0)
    assert metrics_of(tmp_path / "out")["test"] is None and "no test scores" in output


def test_a_run_whose_test_split_has_no_labels_is_published_without_test_scores(run, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("GDLLM_HOME", str(run.parent / "home"))
    corpus = written(tmp_path, [*SAMPLE.split("train")[:4], *SAMPLE.split("dev"), *relabelled(lambda _: None)])
    settings = ["--model", tiny_model("roberta"), "--graph=none", "--set=finetune.epochs=1"]
    assert "no test scores" in gdllm("run", "--corpus", corpus, *settings, "--out", tmp_path / "out")

    metrics = metrics_of(tmp_path / "out")
    logged = Store().client.get_run(metrics["mlflow_run_id"]).data.metrics
    assert metrics["test"] is None and not [name for name in logged if name.startswith("test_")]
    assert logged["dev_micro_f1"] == metrics["dev"]["micro_f1"]
    assert read_table(tmp_path / "out" / "predictions.parquet")["predicted"].null_count == 0


@pytest.mark.parametrize("trained_on", ["sample", "theirs.jsonl"])
def test_a_version_1_model_knows_its_texts_only_if_its_corpus_has_a_name(run, trained_on, tmp_path):
    model = shutil.copytree(run / "model", tmp_path / "model")
    (model / "seen.json").unlink()
    for path in (model / "settings.json", model / "graph" / "refiner.json"):
        stored = {k: v for k, v in json.loads(path.read_text()).items() if k not in ("definitions", "no_relation")}
        path.write_text(json.dumps(stored | {"format_version": 1, "corpus": trained_on}))
    output = gdllm("evaluate", model, "sample", "--out", tmp_path / "out")
    assert bool(metrics_of(tmp_path / "out")["left_out"]) == (trained_on == "sample")
    assert ("no record of its training texts" in output) == (trained_on != "sample")


def test_a_model_is_fetched_by_its_mlflow_uri(run, tmp_path, monkeypatch):
    monkeypatch.setenv("GDLLM_HOME", str(run.parent / "home"))
    monkeypatch.chdir(tmp_path)
    gdllm("evaluate", "models:/gdllm-sample@champion", "sample", "--out", "out")
    assert metrics_of(tmp_path / "out")["test"] == metrics_of(run)["test"]

    stored = (run / "model" / "language" / "head.safetensors").read_bytes()
    for uri in (
        "models:/gdllm-sample/1",
        "models:/gdllm-sample/latest",
        f"runs:/{metrics_of(run)['mlflow_run_id']}/model",
    ):
        with model_folder(uri) as folder:
            assert (folder / "language" / "head.safetensors").read_bytes() == stored
        assert not folder.exists()
    for uri in ("models:/gdllm-sample/9", "models:/gdllm-sample", "runs:/0123/model"):
        with pytest.raises(InputError, match="A model's URI is"):
            gdllm("evaluate", uri, "sample", "--out", "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_runs_own_results_are_not_replaced(run):
    with pytest.raises(InputError, match="holds a run"):
        gdllm("evaluate", run / "model", "sample", "--out", run)


def test_a_folder_that_is_no_model_is_refused_without_importing_mlflow_prefect_or_torch(tmp_path):
    script = """
import sys
from gdllm_cli.main import main
try:
    main()
finally:
    print(sorted({"mlflow", "prefect", "torch"} & set(sys.modules)))
"""
    arguments = [sys.executable, "-c", script, "evaluate", tmp_path, "sample", "--out", tmp_path / "out"]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (1, "[]") and "is not a GDLLM model" in done.stderr
