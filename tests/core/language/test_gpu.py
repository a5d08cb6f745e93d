"""Random weights in the 7B and 8B shapes. These need only gdllm_core, benchmarks and a GPU of 24 GB."""

import gc
from itertools import chain

import numpy as np
import pytest
import torch
from accelerate import Accelerator

from benchmarks.job import SHAPES, Job
from benchmarks.ours import build_scorer
from gdllm_core.corpora.sample import load_sample
from gdllm_core.language.learner import Learner
from gdllm_core.language.lessons import Lessons
from gdllm_core.settings import resolve_settings

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


@pytest.fixture(autouse=True)
def within_24_gb():
    gc.collect()
    torch.cuda.empty_cache()
    # The CUDA context takes the rest of a 24 GB card.
    torch.cuda.set_per_process_memory_fraction(min(1.0, 23e9 / torch.cuda.get_device_properties(0).total_memory))
    yield
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("encoding", ["one-pass", "marked"])
def test_the_default_settings_train_and_score_within_24_gb(tiny_model, shape, encoding):
    corpus = load_sample()
    settings = resolve_settings(None, {"model": str(tiny_model("llama")), "encoding": encoding})
    scorer = build_scorer(Job(settings, shape), corpus.labels)
    learner = Learner(scorer, settings.hardware, Accelerator())
    passages = list(chain.from_iterable(scorer.encoder.encode(corpus.documents)))[:256]
    losses = [learner.step(passages, Lessons.of(corpus.documents, corpus.labels), 1e-5, 1e-5) for _ in range(4)]
    assert losses[-1] < losses[0]

    scorer.merge()
    batched = scorer.score(corpus.documents[:2])
    scorer.budget = 1
    np.testing.assert_allclose(batched, scorer.score(corpus.documents[:2]), atol=0.03)
