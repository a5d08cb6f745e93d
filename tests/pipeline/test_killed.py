"""`gdllm run` as a process that is killed, starved of disk, or not alone."""

import resource
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.home import home
from gdllm_tasks.checkpoints import LATEST
from gdllm_tasks.store import Store
from tests.pipeline.harness import SCRIPTS, command, eventually, predictions, rows, runs_of, start

pytestmark = pytest.mark.slow


def in_store(query, *values):
    """Straight from the database, since some stages last less time than a search through MLflow."""
    if not (file := home() / "mlflow" / "mlflow.db").exists():
        return None
    with closing(sqlite3.connect(file)) as database:
        return database.execute(query, values).fetchone()


def running(stage):
    return lambda: in_store("select 1 from runs where name = ? and status = 'RUNNING'", stage)


def test_after_sigkill_at_each_point_the_next_run_gives_the_undisturbed_predictions(undisturbed, tmp_path):
    moments = [
        lambda: (home() / "mlflow" / "mlflow.lock").exists(),
        running("preprocess"),
        running("finetune"),
        lambda: in_store("select 1 from tags where key = ?", LATEST),
        running("export"),
        running("train_graph"),
        running("evaluate"),
        lambda: list(home().glob("scratch/*/outputs/metrics.json")),
    ]
    arguments = ["run", *undisturbed.options, "--out", tmp_path / "out"]
    for moment in moments:
        process = start(log := tmp_path / "log", *arguments)
        eventually(lambda: moment() or process.poll() is not None, every=0.003)  # noqa: B023
        process.kill()
        assert process.wait() == -9, log.read_text()

    assert command("gdllm", *arguments).returncode == 0
    assert predictions(tmp_path / "out") == predictions(undisturbed.out)
    store = Store()
    assert store.find({}, "RUNNING") == []
    assert "gdllm.resumed_from" in runs_of(store, "finetune", "FINISHED")[0].data.tags
    assert not [path for path in (home() / "scratch").iterdir() if path.is_dir()]


def test_sigterm_ends_the_runs_at_once(undisturbed, store, tmp_path):
    process = start(log := tmp_path / "log", "run", *undisturbed.options)
    eventually(running("finetune"), every=0.05)
    process.terminate()
    assert process.wait() != 0
    assert "Traceback" not in log.read_text()
    assert store.find({}, "RUNNING") == []


def test_two_first_runs_at_once_do_not_disturb_each_other(undisturbed, tmp_path):
    runs = [start(tmp_path / f"{name}.log", "run", *undisturbed.options, "--out", tmp_path / name) for name in "ab"]
    assert [process.wait() for process in runs] == [0, 0]
    assert predictions(tmp_path / "a") == predictions(tmp_path / "b") == predictions(undisturbed.out)
    assert [row.info.status for row in rows(Store())] == ["FINISHED", "FINISHED"]


def test_a_write_that_the_system_refuses_fails_clearly(undisturbed, store, tmp_path):
    limit = 4 << 20
    documents = load_corpus("sample").documents
    write_jsonl([replace(d, text=d.text + " " * (limit // 10)) for d in documents], corpus := tmp_path / "big.jsonl")
    result = subprocess.run(
        [SCRIPTS / "gdllm", "run", *undisturbed.options, "--corpus", corpus],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert result.stderr.startswith("Error: The disk is full")
    assert [run.info.status for run in store.find({})] == ["FAILED", "FAILED"]
