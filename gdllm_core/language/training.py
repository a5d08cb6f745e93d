"""The fine-tune stage."""

import math
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import torch
from accelerate import Accelerator
from torch import Tensor

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.labels import LabelSet
from gdllm_core.language.checkpoints import TrainingState
from gdllm_core.language.encodings import Passage
from gdllm_core.language.hub import Backbone
from gdllm_core.language.learner import Learner
from gdllm_core.language.processes import run_on_devices
from gdllm_core.language.schedule import default_epochs, plan_epoch, rate_factors
from gdllm_core.language.scorer import Blueprint, Scorer
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import gold_indices
from gdllm_core.settings import Settings


def finetune(
    corpus: Corpus, backbone: Backbone, settings: Settings, out: Path, monitor: Monitor, resume: Path | None = None
) -> None:
    """Train a scorer and save its best epoch on dev in `out`. `resume` is a file from `monitor.checkpoint`."""
    run_on_devices(partial(_finetune, corpus, backbone, settings, out, resume), settings.hardware.processes, monitor)


def blueprint_for(backbone: Backbone, labels: LabelSet, settings: Settings) -> Blueprint:
    return Blueprint(
        backbone=backbone,
        labels=labels,
        encoding=settings.encoding,
        rank=settings.finetune.rank,
        window_tokens=settings.finetune.window_tokens,
    )


def gold_labels(documents: Sequence[Document], labels: LabelSet) -> Tensor:
    return torch.from_numpy(gold_indices(documents, labels))


def _finetune(
    corpus: Corpus,
    backbone: Backbone,
    settings: Settings,
    out: Path,
    resume: Path | None,
    accelerator: Accelerator,
    monitor: Monitor,
) -> None:
    recipe, hardware = settings.finetune, settings.hardware
    torch.manual_seed(settings.seed)
    scorer = Scorer.create(blueprint_for(backbone, corpus.labels, settings), hardware, accelerator.device)
    learner = Learner(scorer, hardware, accelerator)
    state = TrainingState.restore(resume, learner.weights, learner.optimizer) if resume else TrainingState()

    train, dev = corpus.split("train"), corpus.split("dev")
    gold, dev_gold = gold_labels(train, corpus.labels), gold_labels(dev, corpus.labels)
    groups = list(scorer.encoder.encode(train))
    dev_passages = list(chain.from_iterable(scorer.encoder.encode(dev)))
    plan_for = partial(plan_epoch, groups, recipe.step_pairs, settings.seed)
    plans = [plan_for(epoch) for epoch in range(recipe.epochs or default_epochs(len(gold), len(plan_for(0))))]
    steps = [(passages, passages is plan[-1]) for plan in plans for passages in plan]

    saved_at = time.monotonic()
    monitor.progress("Fine-tuning", state.step, len(steps))
    for passages, ends_epoch in steps[state.step :]:
        head, adapter = rate_factors(state.step, len(steps))
        loss = learner.step(passages, gold, head * recipe.learning_rate, adapter * recipe.learning_rate)
        if not math.isfinite(loss):
            raise InputError(f"Training diverged at step {state.step + 1}. Lower finetune.learning_rate.")
        state.step += 1
        monitor.metrics(state.step, {"train_loss": loss})
        if ends_epoch:
            scores = _validate(learner, dev_passages, dev_gold, accelerator)
            monitor.metrics(state.step, scores)
            if scores["dev_micro_f1"] >= state.best_score:
                state.best_score = scores["dev_micro_f1"]
                state.best_weights = {name: w.detach().to("cpu", copy=True) for name, w in learner.weights.items()}
        if accelerator.is_main_process and (ends_epoch or time.monotonic() - saved_at > hardware.checkpoint_seconds):
            with tempfile.TemporaryDirectory() as folder:
                state.save(file := Path(folder, "checkpoint.safetensors"), learner.weights, learner.optimizer)
                monitor.checkpoint(file)
            saved_at = time.monotonic()
        monitor.progress("Fine-tuning", state.step, len(steps))

    if accelerator.is_main_process:
        scorer.load_state_dict(state.best_weights, strict=False)
        scorer.save(out)


def _validate(learner: Learner, passages: list[Passage], gold: Tensor, accelerator: Accelerator) -> dict[str, float]:
    """F1 is taken under the decision rule that suits these probabilities, as it will be in the end."""
    mine = torch.from_numpy(learner.scorer.score_passages(learner.share(passages), len(gold)))
    probabilities = accelerator.reduce(mine.to(accelerator.device), "sum").cpu()
    rule = DecisionRule.fit(learner.scorer.labels, probabilities.numpy(), gold.numpy())
    return {
        "dev_loss": -float(probabilities.gather(1, gold[:, None]).clamp(min=1e-12).log().mean()),
        "dev_micro_f1": rule.score(probabilities.numpy(), gold.numpy()),
    }
