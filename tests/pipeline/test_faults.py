"""Faults that need no server and no second process."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from gdllm_core.errors import GdllmError, InputError
from gdllm_core.home import home
from gdllm_core.monitor import Monitor
from gdllm_tasks.artifacts import Artifact
from gdllm_tasks.checkpoints import LATEST
from gdllm_tasks.failures import explained, redact
from tests.pipeline.harness import predictions, runs_of

THREE_EPOCHS = {"finetune.epochs": 3}


class Steps(Monitor):
    """Notes the fine-tune's steps, and presses Ctrl-C once a share of them is done."""

    def __init__(self, interrupt_after=1):
        self.interrupt_after = interrupt_after
        self.shares = []

    def progress(self, activity, done, total):
        if activity == "Fine-tuning":
            self.shares.append(done / total)
            if done / total > self.interrupt_after:
                raise KeyboardInterrupt


def folder_of(run):
    return Path(run.info.artifact_uri.removeprefix("file://"))


def truncate(path):
    file = max([path] if path.is_file() else path.iterdir(), key=lambda file: file.stat().st_size)
    os.truncate(file, file.stat().st_size // 2)


def interrupt(run):
    with pytest.raises(KeyboardInterrupt):
        run(THREE_EPOCHS, display=Steps(interrupt_after=0.8))


def test_a_damaged_artifact_is_made_again(run, store, tmp_path):
    run(out=tmp_path / "first")
    for stage, output, damage in [
        ("preprocess", "dataset", truncate),
        ("finetune", "language", truncate),
        ("export", "probabilities.parquet", Path.unlink),
        ("train_graph", "graph", shutil.rmtree),
        ("evaluate", "predictions.parquet", truncate),
    ]:
        damage(folder_of(runs_of(store, stage)[0]) / output)
        metrics = run(out=tmp_path / stage)
        assert metrics["seconds"].keys() - metrics["reused"] == {stage}
        assert predictions(tmp_path / stage) == predictions(tmp_path / "first")


@pytest.mark.parametrize(("damaged", "epochs_kept"), [(False, 2), (True, 1)])
def test_an_interrupted_finetune_resumes_from_its_last_intact_checkpoint(run, store, tmp_path, damaged, epochs_kept):
    interrupt(run)
    assert store.find({}, "RUNNING") == []
    [stopped] = runs_of(store, "finetune", "KILLED")
    if damaged:
        truncate(folder_of(stopped) / Artifact.model_validate_json(stopped.data.tags[LATEST]).path)

    run(THREE_EPOCHS, display=(steps := Steps()), out=tmp_path / "resumed")
    assert round(3 * steps.shares[0]) == epochs_kept
    assert not (folder_of(stopped) / "checkpoints").exists()
    run(THREE_EPOCHS, force=True, out=tmp_path / "whole")
    assert predictions(tmp_path / "resumed") == predictions(tmp_path / "whole")


def test_force_takes_no_checkpoint_from_another_run(run):
    interrupt(run)
    run(THREE_EPOCHS, force=True, display=(steps := Steps()))
    assert steps.shares[0] == 0


def test_a_full_artifact_store_fails_clearly_and_the_next_run_finishes(run, store, monkeypatch):
    def no_space(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(GdllmError, match=r"The disk is full.*Free some space"):
        patch.setattr(MlflowClient, "log_artifact", no_space)
        run()
    assert store.find({}, "RUNNING") == []
    assert run()["reused"] == ["preprocess"]


@pytest.mark.parametrize("corpus", ["https://me:hunter2@example.test/a.jsonl", "https://example.test/a?token=hunter2"])
def test_a_credential_in_a_setting_is_refused_before_it_is_logged(run, store, corpus):
    with pytest.raises(InputError, match="holds a credential") as refusal:
        run({"corpus": corpus})
    assert "hunter2" not in str(refusal.value)
    assert store.find({}) == []


def test_no_token_reaches_the_store_or_the_outputs(run, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", token := "hf_not_a_real_token")
    run(out=home() / "out")
    files = [path for path in home().rglob("*") if path.is_file()]
    assert len(files) > 10
    assert [path for path in files if token.encode() in path.read_bytes()] == []


def test_messages_lose_their_secrets(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_PASSWORD", "correct horse")
    assert redact("said correct horse") == "said ***"
    with pytest.raises(GdllmError) as failure, explained():
        raise MlflowException("API request to postgresql://me:p@ss@db/mlflow failed")
    assert str(failure.value) == "MLflow failed: API request to postgresql://***@db/mlflow failed"


def test_a_bug_is_not_explained_away():
    with pytest.raises(KeyError), explained():
        raise KeyError("bug")
