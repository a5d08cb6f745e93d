import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from gdllm_core.corpora.sample import load_sample
from gdllm_core.errors import InputError
from gdllm_core.language import export, training
from gdllm_core.language.hub import resolve_backbone
from gdllm_core.language.scorer import Scorer
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import in_chunks, probabilities_of, read_table
from gdllm_core.settings import resolve_settings


class Recorder(Monitor):
    def __init__(self, folder):
        self.folder, self.curves, self.checkpoints = folder, {}, []

    def metrics(self, step, values):
        for name, value in values.items():
            self.curves.setdefault(name, []).append(value)

    def checkpoint(self, file):
        self.folder.mkdir(exist_ok=True)
        self.checkpoints.append(shutil.copy(file, self.folder / str(len(self.checkpoints))))


@pytest.fixture
def train(tiny_model, corpus, tmp_path):
    def run(name, overrides=None, kind="llama", resume=None):
        settings = resolve_settings(None, {"finetune.epochs": 2, "hardware.precision": "fp32"}, overrides or {})
        recorder = Recorder(tmp_path / f"{name}-checkpoints")
        training.finetune(corpus, resolve_backbone(str(tiny_model(kind))), settings, tmp_path / name, recorder, resume)
        weights = {k: v for file in (tmp_path / name).glob("*.safetensors") for k, v in load_file(file).items()}
        return weights, recorder

    return run


@pytest.mark.parametrize("kind", ["roberta", "llama", "qwen2", "bart"])
@pytest.mark.parametrize("encoding", ["one-pass", "marked"])
def test_the_loss_falls(train, kind, encoding):
    overrides = {"encoding": encoding, "finetune.epochs": 4, "finetune.learning_rate": 5e-3}
    losses = train("model", overrides, kind)[1].curves["train_loss"]
    assert np.mean(losses[-3:]) < 0.9 * losses[0]


def test_the_head_learns_before_the_adapter_moves(train):
    recorder = train("model", {"finetune.epochs": 5, "hardware.checkpoint_seconds": 1e-9})[1]
    first, last = load_file(recorder.checkpoints[0]), load_file(recorder.checkpoints[-1])
    adapters = [name for name in first if name.startswith("weight/") and "lora_B" in name]
    assert first["optimizer/head.score.weight/exp_avg"].any()
    assert not any(first[name].any() for name in adapters)
    assert all(last[name].any() for name in adapters)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_the_default_recipe_learns_with_the_default_model(tmp_path, seed):
    """A recipe that collapses RoBERTa's vectors stays at the majority class, about 41 on the sample's dev set."""
    settings, recorder = resolve_settings(None, {"seed": seed}), Recorder(tmp_path / "checkpoints")
    training.finetune(load_sample(), resolve_backbone(settings.model), settings, tmp_path / "model", recorder)
    assert max(recorder.curves["dev_micro_f1"]) > 0.5


def test_one_seed_gives_one_result_and_another_seed_another(train):
    first, again, other = train("a")[0], train("b")[0], train("c", {"seed": 1})[0]
    torch.testing.assert_close(first, again, atol=0, rtol=0)
    assert not torch.equal(first["head.score.weight"], other["head.score.weight"])


def test_resuming_from_any_checkpoint_gives_the_same_weights(train):
    expected, recorder = train("whole", {"hardware.checkpoint_seconds": 1e-9})
    assert len(recorder.checkpoints) == len(recorder.curves["train_loss"])
    for done, file in enumerate(recorder.checkpoints, 1):
        weights, resumed = train(f"from-{done}", resume=file)
        torch.testing.assert_close(weights, expected, atol=0, rtol=0)
        assert resumed.curves.get("train_loss", []) == recorder.curves["train_loss"][done:]


def test_the_best_epoch_on_dev_is_kept(train, monkeypatch):
    scores = iter([0.1, 0.9, 0.2])
    monkeypatch.setattr(training, "_validate", lambda *_: {"dev_micro_f1": next(scores)})
    weights, recorder = train("model", {"finetune.epochs": 3})
    by_epoch = [load_file(file)["weight/head.score.weight"] for file in recorder.checkpoints]
    assert [torch.equal(weights["head.score.weight"], weight) for weight in by_epoch] == [False, True, False]


def test_two_processes_train_and_export_as_one_does(train, corpus, tmp_path):
    long = type(corpus)(corpus.name, corpus.labels, corpus.documents * 10)
    assert len(list(in_chunks(long.documents))) == 3
    results = []
    for processes in (1, 2):
        overrides = {"hardware.processes": processes, "hardware.precision": "fp32"}
        recorder = train(f"{processes}", overrides)[1]
        out = tmp_path / f"{processes}.parquet"
        export.export_probabilities(
            long, tmp_path / f"{processes}", resolve_settings(None, overrides).hardware, out, recorder
        )
        results.append((recorder.curves["train_loss"], probabilities_of(read_table(out), corpus.labels)))
        assert len(recorder.checkpoints) == 2
    for one, two in zip(*results, strict=True):
        np.testing.assert_allclose(one, two, atol=1e-4)
    scorer = Scorer.load(tmp_path / "1", resolve_settings(None, overrides).hardware, torch.device("cpu"))
    np.testing.assert_allclose(results[1][1], scorer.score(long.documents), atol=1e-4)


def test_running_out_of_memory_turns_checkpointing_on_and_changes_nothing(train, monkeypatch, caplog):
    expected, forward, calls = train("roomy")[0], Scorer.forward, []

    def short_once(self, batch):
        calls.append(batch)
        if len(calls) == 2:
            raise torch.OutOfMemoryError
        return forward(self, batch)

    monkeypatch.setattr(Scorer, "forward", short_once)
    torch.testing.assert_close(train("tight")[0], expected)
    assert "gradient checkpointing is now on" in caplog.text


def test_running_out_of_memory_for_good_says_what_to_change(train, monkeypatch):
    def always_short(self, batch):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(Scorer, "forward", always_short)
    with pytest.raises(InputError, match=r"hardware\.batch_tokens"):
        train("model")


def test_divergence_is_an_error(train):
    with pytest.raises(InputError, match=r"Lower finetune\.learning_rate"):
        train("model", {"finetune.learning_rate": 1e30})
