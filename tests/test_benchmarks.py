"""The benchmarks run and count the right work. Nothing here depends on how long it takes."""

from dataclasses import replace

import pytest

from benchmarks import baseline, convergence, ours
from benchmarks.job import SHAPES, TASKS, Job, clock, sample
from gdllm_core.corpora.sample import load_sample
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.settings import resolve_settings


@pytest.fixture
def job(tiny_model, tmp_path):
    corpus = load_sample()
    write_jsonl(corpus.split("train")[:4] + corpus.split("dev")[:1], path := tmp_path / "small.jsonl")
    values = {
        "model": str(tiny_model("llama")),
        "corpus": str(path),
        "finetune.epochs": 2,
        "hardware.precision": "fp32",
    }
    return Job(resolve_settings(None, values))


@pytest.mark.parametrize("shape", [None, "tiny"])
def test_both_sides_get_the_same_pairs_and_ours_needs_fewer_tokens(job, shape, monkeypatch):
    sizes = {"vocab_size": 1300, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1}
    monkeypatch.setitem(SHAPES, "tiny", SHAPES["llama-3.1-8b"] | sizes | {"num_attention_heads": 8})
    job = replace(job, shape=shape)
    marked = replace(job, settings=job.settings.model_copy(update={"encoding": "marked"}))
    stock = baseline.measure(job, dict.fromkeys(TASKS, baseline.Tuning()), 100)
    for timings in zip(ours.measure(job, TASKS, 100), ours.measure(marked, TASKS, 100), stock, strict=True):
        assert timings[0].flops_per_token > 0
        assert len({timing.pairs for timing in timings}) == 1
        assert timings[0].tokens < timings[1].tokens < timings[2].tokens


def test_tuning_climbs_to_the_fastest_setting(job, monkeypatch):
    def time(self, training, tuning, tokens):
        return baseline.Timing(
            1, 1 + abs(tuning.batch_size - (64 if training else 8)), 1 + (tuning.attention == "eager")
        )

    monkeypatch.setattr(baseline.Baseline, "time", time)
    assert list(baseline.tune(job, TASKS, 1).values()) == [baseline.Tuning(64, "eager"), baseline.Tuning(8, "eager")]


def test_both_curves_have_a_point_per_epoch(job):
    curves = [convergence.Curve(side, clock) for side in ("baseline", "ours")]
    convergence.train_baseline(job, baseline.Tuning(), 2, 1e-4, curves[0])
    convergence.train_ours(job, curves[1])
    assert [len(curve.points) for curve in curves] == [2, 2]


def test_a_sample_stops_once_it_has_enough_tokens():
    assert len(sample([10] * 9, 25)) == 3
    assert sorted(sample([10] * 9, 1000)) == list(range(9))
