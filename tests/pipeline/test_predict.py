"""From a trained model to timelines: the command, Python and MLflow."""

import json
import os
import shutil
import subprocess
import sys
from zipfile import ZipFile

import mlflow.pyfunc
import pandas as pd
import pytest
from typer.testing import CliRunner

from gdllm_cli.main import app
from gdllm_core import Document, Event, Extractor
from gdllm_core.corpora.sample import load_sample
from gdllm_core.errors import InputError
from gdllm_core.evaluation.raw_text import score_timelines
from gdllm_core.monitor import Monitor
from gdllm_core.settings import resolve_settings
from gdllm_flows.local import locally
from gdllm_flows.predict import predict
from gdllm_tasks.store import Store
from tests.pipeline.harness import predictions, runs_of

SAMPLE = load_sample()
TEXTS = [document.text for document in SAMPLE.split("test")]


def gdllm(*arguments, stdin=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gdllm_cli.terminal.show_logs", lambda: None)  # it would outlast the test
        return CliRunner().invoke(app, ["predict", *map(str, arguments)], input=stdin)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "texts").mkdir()
    for i, text in enumerate(TEXTS[:3]):
        (tmp_path / "texts" / f"{i}.txt").write_text(text, "utf-8")
    (tmp_path / "texts" / "1-bad.txt").write_bytes(b"\0\0")
    return tmp_path / "texts"


def test_with_its_own_pairs_a_model_gives_the_pipelines_predictions(undisturbed):
    output = records(gdllm(undisturbed.out / "model", "sample", "--format", "jsonl").stdout)
    ours = [(d["id"], r["source"], r["target"], r["label"]) for d in output for r in d["relations"]]
    table = predictions(undisturbed.out).select(["doc_id", "source", "target", "predicted"])
    assert ours == [tuple(row.values()) for row in table.to_pylist()]


def test_a_runs_raw_text_scores_are_those_of_predict(undisturbed, extractor):
    reported = json.loads((undisturbed.out / "metrics.json").read_text())["raw_text"]["test"]
    ours = score_timelines(zip(extractor.predict(TEXTS), SAMPLE.split("test"), strict=True), SAMPLE.labels)
    assert (ours["events"], ours["links"]) == (reported["events"], reported["links"])
    assert ours["events"]["f1"] > 0.2


def test_any_text_gives_a_timeline_whose_offsets_point_into_it(extractor):
    spaced = "\ufeff  😀\r\n\t" + TEXTS[0].replace(" ", " \u00a0\n")
    odd = ["", " \n", "?!", "x" * 3000, "他走了。" * 200, "said " * 600, "<s></s>\0"]
    plain, respaced, *rest = extractor.predict([TEXTS[0], spaced, *odd])
    assert [timeline.text for timeline in (respaced, *rest)] == [spaced, *odd]
    assert all(timeline.events == () for timeline in rest[:3])
    assert plain.events and all(respaced.words(event).strip() == respaced.words(event) for event in respaced.events)
    assert len({*map(plain.words, plain.events)} & {*map(respaced.words, respaced.events)}) > 1


def test_given_events_are_kept_and_a_bad_document_costs_only_itself(extractor):
    events = Event("a", 0, 3, "ODD"), Event("b", 10, 14)
    too_long = Document("long", "word " * 900, (Event("a", 0, 4), Event("b", 5, 4000)))
    errors, given = [], {"text": "She paid, then left.", "events": [{"id": "a", "start": 0, "end": 3}]}
    kept = list(extractor.stream([Document("d", given["text"], events), too_long, 7, given], errors.append))
    assert [timeline.events for timeline in kept] == [events, (Event("a", 0, 3),)] and len(errors) == 2
    assert len(extractor.predict(TEXTS[0])) == 1


def test_a_bad_file_is_named_and_the_rest_are_written(undisturbed, folder):
    for _ in range(2):  # The first output is not an input of the second.
        result = gdllm(undisturbed.out, folder, "--out", folder / "out.jsonl")
        assert "1-bad.txt" in result.stderr and isinstance(result.exception, InputError)
        assert [record["id"] for record in records((folder / "out.jsonl").read_text("utf-8"))] == ["0", "1", "2"]

    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert "nothing was written" in str(
        gdllm(undisturbed.out, folder / "none", "--out", folder / "out.jsonl").exception
    )
    assert "also an input" in str(gdllm(undisturbed.out, folder / "0.txt", "--out", folder / "0.txt").exception)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_local_model_reads_standard_input_without_mlflow_prefect_or_peft(undisturbed):
    script = """
import sys
from gdllm_cli.main import main
try:
    main()
finally:
    print({"mlflow", "prefect", "peft"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, "predict", undisturbed.out / "model"]
    done = subprocess.run(command, input=TEXTS[0], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("stdin: ") and "[" in done.stdout and done.stdout.endswith("set()\n")


def test_a_version_2_model_orders_given_events_and_says_why_it_finds_none(undisturbed, extractor, tmp_path):
    model = shutil.copytree(
        undisturbed.out / "model", tmp_path / "model", ignore=shutil.ignore_patterns("events", "cal*")
    )
    for path in model.rglob("*.json"):
        path.write_text(path.read_text().replace('"format_version": 3', '"format_version": 2'))
    old, document = Extractor.load(model), SAMPLE.documents[0]
    assert old.predict(document)[0].threads == extractor.predict(document)[0].threads
    with pytest.raises(InputError, match="train the model again"):
        old.predict(document.text)


def test_the_champion_is_an_mlflow_model_that_carries_gdllm(undisturbed, extractor, monkeypatch, tmp_path):
    monkeypatch.setenv("GDLLM_HOME", str(undisturbed.out.parent / "home"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Store().uri)
    model = mlflow.pyfunc.load_model("models:/gdllm-sample@champion", dst_path=str(tmp_path))
    answer = model.predict(pd.DataFrame({"text": TEXTS[:2]}))
    assert answer.columns.tolist() == model.metadata.get_output_schema().input_names()
    assert answer.to_dict("records") == [timeline.to_dict() for timeline in extractor.predict(TEXTS[:2])]
    assert model.predict({"text": TEXTS[:2]}).to_dict("records") == answer.to_dict("records")

    wheel = tmp_path / (tmp_path / "requirements.txt").read_text().split()[0]
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-compile", "--target", tmp_path / "site", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, env=os.environ | {"PIP_CONSTRAINT": ""})
    assert {"gdllm_tasks/pyfunc.py", "gdllm_core/presets.toml"} < set(ZipFile(wheel).namelist())


def test_a_sharded_batch_gives_what_the_command_gives_and_is_reused(undisturbed, folder, store, tmp_path):
    def batch(site):
        return predict(site, str(undisturbed.out), [str(folder)], str(out), "", 1, resolve_settings())

    out = tmp_path / "new" / "batch.csv"
    locally(batch, Monitor())
    row = store.client.get_run(locally(batch, Monitor()))
    assert (row.data.metrics["documents"], row.data.metrics["failures"]) == (3, 1)
    assert [len(runs_of(store, f"predict shard-0000{i}")) for i in (1, 2, 3)] == [1, 1, 1]
    gdllm(undisturbed.out, folder, "--out", tmp_path / "direct.csv")
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(tmp_path / "direct.csv"), atol=0.01)
