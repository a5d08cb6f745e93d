from dataclasses import replace

import pytest
import torch

from gdllm_core.corpora.sample import load_sample
from gdllm_core.language.hub import resolve_backbone
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.training import blueprint_for
from gdllm_core.settings import resolve_settings


@pytest.fixture(scope="session")
def corpus():
    sample = load_sample()
    return replace(sample, documents=(*sample.split("train")[:6], *sample.split("dev")[:2], *sample.split("test")[:2]))


@pytest.fixture(scope="session")
def make_scorer(tiny_model, corpus):
    """A scorer whose adapter is not zero, as after training."""

    def make(kind, encoding, labels=corpus.labels, depth=1, **hardware):
        chosen = {"encoding": encoding, "finetune.depth": depth, "hardware": {"precision": "fp32"} | hardware}
        settings = resolve_settings(None, chosen)
        backbone = resolve_backbone(kind if "/" in kind else str(tiny_model(kind)))
        torch.manual_seed(0)
        scorer = Scorer.create(blueprint_for(backbone, labels, settings), settings.hardware, torch.device("cpu"))
        for name, weight in scorer.trainable().items():
            if "lora_B" in name or "score" in name:
                torch.nn.init.normal_(weight, std=0.01 if "/" in kind else 0.2)
        return scorer

    return make
