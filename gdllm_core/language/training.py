"""The fine-tune stage, and the pretraining that may come before it."""

import math
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.labels import Definition, LabelSet
from gdllm_core.language.checkpoints import TrainingState
from gdllm_core.language.encodings import Passage
from gdllm_core.language.hub import Backbone
from gdllm_core.language.learner import Learner
from gdllm_core.language.lessons import Lessons
from gdllm_core.language.processes import run_on_devices
from gdllm_core.language.schedule import default_epochs, plan_epoch, rate_factors
from gdllm_core.language.scorer import Blueprint, Scorer
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import gold_indices
from gdllm_core.settings import Settings


@dataclass(frozen=True, slots=True)
class _Course:
    labels: LabelSet
    train: list[Document]
    dev: list[Document]
    auxiliary: Sequence[Corpus]
    pretrained: Path | None


def finetune(
    corpus: Corpus,
    backbone: Backbone,
    settings: Settings,
    out: Path,
    monitor: Monitor,
    resume: Path | None = None,
    auxiliary: Sequence[Corpus] = (),
    pretrained: Path | None = None,
) -> None:
    """Train a scorer and save its best epoch on dev in `out`.

    `resume` is a file from `monitor.checkpoint`, and `pretrained` a folder from `pretrain`.
    """
    course = _Course(corpus.labels, corpus.split("train"), corpus.split("dev"), auxiliary, pretrained)
    run_on_devices(partial(_train, course, backbone, settings, out, resume), settings.hardware.processes, monitor)


def pretrain(
    corpora: Sequence[Corpus], backbone: Backbone, settings: Settings, out: Path, monitor: Monitor, resume: Path | None
) -> None:
    """Train a scorer on auxiliary corpora alone. Its own labels hold what their labels of that name have in common."""
    names = tuple(dict.fromkeys(name for corpus in corpora for name in corpus.labels.names))
    inverses = {name: other for corpus in corpora for name, other in corpus.labels.inverse_names.items()}
    course = _Course(LabelSet(names, tuple(Definition(inverses[name]) for name in names)), [], [], corpora, None)
    run_on_devices(partial(_train, course, backbone, settings, out, resume), settings.hardware.processes, monitor)


def blueprint_for(backbone: Backbone, labels: LabelSet, settings: Settings) -> Blueprint:
    return Blueprint(
        backbone=backbone,
        labels=labels,
        encoding=settings.encoding,
        rank=settings.finetune.rank,
        window_tokens=settings.finetune.window_tokens,
        depth=settings.finetune.depth,
        both_ways=settings.encoding == "one-pass" and labels.invertible,
    )


def _train(
    course: _Course,
    backbone: Backbone,
    settings: Settings,
    out: Path,
    resume: Path | None,
    accelerator: Accelerator,
    monitor: Monitor,
) -> None:
    recipe, hardware = settings.finetune, settings.hardware
    torch.manual_seed(settings.seed)
    scorer = Scorer.create(blueprint_for(backbone, course.labels, settings), hardware, accelerator.device)
    lessons = Lessons.of(course.train, course.labels, course.auxiliary)
    if course.pretrained:
        scorer.start_from(course.pretrained)
    if course.auxiliary:
        scorer.also_answer([corpus.labels for corpus in course.auxiliary])
    learner = Learner(scorer, hardware, accelerator)
    state = TrainingState.restore(resume, learner.weights, learner.optimizer) if resume else TrainingState()

    dev_gold = torch.from_numpy(gold_indices(course.dev, course.labels))
    dev_passages = list(chain.from_iterable(scorer.encoder.encode(course.dev)))
    plan_for = partial(plan_epoch, list(scorer.encoder.encode(lessons.documents)), recipe.step_pairs, settings.seed)
    plans = [plan_for(epoch) for epoch in range(recipe.epochs or default_epochs(len(lessons.gold), len(plan_for(0))))]
    steps = [(passages, passages is plan[-1]) for plan in plans for passages in plan]

    activity, saved_at = "Fine-tuning" if course.train else "Pretraining", time.monotonic()
    monitor.progress(activity, state.step, len(steps))
    for passages, ends_epoch in steps[state.step :]:
        random = np.random.default_rng([settings.seed, state.step, 1])
        masked = [scorer.encoder.masked(passage, recipe.masking, random) for passage in passages]
        head, adapter = rate_factors(state.step, len(steps))
        loss = learner.step(masked, lessons, head * recipe.learning_rate, adapter * recipe.learning_rate)
        if not math.isfinite(loss):
            raise InputError(f"Training diverged at step {state.step + 1}. Lower finetune.learning_rate.")
        state.step += 1
        monitor.metrics(state.step, {"train_loss": loss})
        if ends_epoch and course.dev:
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
        monitor.progress(activity, state.step, len(steps))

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
