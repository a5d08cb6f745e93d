"""compare, study and tune in this process, on the sample and tiny models."""

import csv
import tomllib

import pytest
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from typer.testing import CliRunner

from gdllm_cli.main import app
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.errors import InputError
from gdllm_core.graph import training
from gdllm_core.settings import resolve_settings
from gdllm_core.zero_shot.settings import KEY_VARIABLE
from gdllm_flows.compare import EXPERIMENT
from gdllm_tasks.runs import PARENT
from tests.endpoint import endpoint
from tests.pipeline.harness import rows, runs_of

QUICK = ["--set", "finetune.epochs=1", "--set", "graph.epochs=1"]


@pytest.fixture
def gdllm(store, tiny_model, monkeypatch):
    monkeypatch.setattr("gdllm_cli.terminal.show_logs", lambda: None)

    def gdllm(name, *arguments):
        arguments = [name, "--model", tiny_model("roberta"), *QUICK, *arguments]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return gdllm


def table(out, name):
    return list(csv.DictReader((out / "tables" / f"{name}.csv").read_text().splitlines()))


def test_compare_reports_the_mean_of_its_runs_and_trains_each_language_model_once(gdllm, store, tmp_path):
    printed = gdllm("compare", "--graph", "paper", "--graph", "none", "--seed", 3, "--seed", 4, "--out", tmp_path)

    systems = table(tmp_path, "systems")
    runs = [run for run in rows(store) if EXPERIMENT in run.data.tags]
    assert len(runs) == 4
    assert len(runs_of(store, "finetune")) == 2
    assert len({frozenset(run.data.metrics) for run in runs}) == 1
    for system, kind in zip(systems, ("paper", "none"), strict=True):
        scores = [run.data.metrics["test_micro_f1"] for run in runs if run.data.params["graph.kind"] == kind]
        assert float(system["Micro-F1"]) == pytest.approx(50 * sum(scores), abs=1e-3)
        assert system["System"].endswith(f"({kind})")
        assert float(system["Minutes"]) > runs_of(store, "finetune")[0].data.metrics["seconds"] / 600
        assert 0.1 < float(system["Peak GB"]) < 20
    [test] = table(tmp_path, "paired-tests")
    difference = float(systems[0]["Micro-F1"]) - float(systems[1]["Micro-F1"])
    assert float(test["First minus second"]) == pytest.approx(difference, abs=2e-3)
    assert "Paired bootstrap" in printed
    stored = store.client.list_artifacts(runs[0].data.tags[EXPERIMENT])
    assert {file.path for file in stored} == {"report.html", "tables", "figures"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--model", "no such model"], "neither a folder"), (["--corpus", "sample", "--corpus", "gone.jsonl"], "gone")],
)
def test_a_bad_model_or_corpus_anywhere_in_the_grid_fails_before_any_training(gdllm, store, arguments, message):
    with pytest.raises(InputError, match=message):
        gdllm("compare", *arguments)
    assert runs_of(store, "finetune") == []


def test_a_study_has_every_table_and_registers_no_ablation(gdllm, store, tiny_model, tmp_path, monkeypatch):
    AutoTokenizer.from_pretrained(tiny_model("llama")).save_pretrained(chat := tmp_path / "chat")
    config = AutoConfig.from_pretrained(tiny_model("llama"), max_position_embeddings=1024)
    AutoModelForCausalLM.from_config(config).save_pretrained(chat)
    monkeypatch.setenv(KEY_VARIABLE, "sk-never-stored")
    with endpoint(lambda prompt: "Before." if len(prompt) % 3 else "Who knows?") as server:
        hosted = ["--endpoint", server.url, "--endpoint-model", "big"]
        gdllm(
            "study", "--seed", 0, "--graph", "none", "--zero-shot-model", chat, *hosted, "--out", out := tmp_path / "o"
        )

    ablations = {row["Variant"]: row for row in table(out, "ablations")}
    assert list(ablations) == ["full", "w/o LP", "w/o GD", "w/o PI", "relational"]
    assert ablations["w/o GD"]["Micro-F1"] == table(out, "systems")[0]["Micro-F1"]
    assert ablations["full"]["Micro-F1"] == table(out, "architectures")[0]["2 layers"]
    test_pairs = load_corpus("sample").summary()["splits"]["test"]["pairs"]
    counts = table(out, "ablations-by-distance")[-1]
    assert sum(int(counts.get(bucket, 0)) for bucket in [*"012345", "6+"]) == test_pairs

    zero_shot = {row["System"]: row for row in table(out, "zero-shot")}
    assert len(server.requests) == test_pairs
    assert int(zero_shot["big (hosted), prompted"]["Unparseable"]) == sum(
        len(r.prompt) % 3 == 0 for r in server.requests
    )
    assert {"chat, prompted", "chat, Zero-GDLLM"} < zero_shot.keys()

    page = (out / "report.html").read_text()
    assert page.count("data:image/svg+xml") == len(list(out.glob("figures/*.svg"))) == 8
    assert len(list(out.glob("tables/*.csv"))) == len(list(out.glob("tables/*.tex"))) == 8
    assert len(store.client.search_model_versions()) == 1
    assert not any(b"sk-never-stored" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_tune_resumes_survives_a_failed_trial_and_writes_the_best_config(gdllm, store, run, tmp_path, monkeypatch):
    fit, calls = training.train_graph, []

    def eventful(*arguments):
        calls.append(arguments)
        if len(calls) == 4:
            raise InputError("It diverged.")
        if len(calls) == 5:
            raise RuntimeError("The power failed.")
        return fit(*arguments)

    monkeypatch.setattr(training, "train_graph", eventful)
    options = ["--graph", "paper", "--finetune-trials", 2, "--graph-trials", 5, "--out", tmp_path]
    with pytest.raises(RuntimeError):
        gdllm("tune", *options)
    printed = gdllm("tune", *options)

    [search] = rows(store)
    trials = [own for own in store.find({PARENT: search.info.run_id}) if "trial" in own.info.run_name]
    assert [own.info.status for own in trials].count("FINISHED") == 6
    assert calls[4][2] == calls[5][2]
    assert len(runs_of(store, "finetune")) == 2
    assert runs_of(store, "evaluate") == []

    config = tomllib.loads((tmp_path / "best.toml").read_text())
    assert config == tomllib.loads(printed)
    assert resolve_settings(None, config).graph.epochs == 1
    metrics = run(config)
    assert metrics["reused"] == ["preprocess", "finetune", "export", "train_graph"]
    assert metrics["dev"]["micro_f1"] == pytest.approx(max(own.data.metrics.get("dev_micro_f1", 0) for own in trials))
