"""One optimizer step, on one device or shared among several."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from gdllm_core.language.encodings import Passage
from gdllm_core.language.lessons import Lessons
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.settings import HardwareSettings

log = logging.getLogger(__name__)

# The head starts from nothing and LoRA's B matrices from zero, so both learn faster than the rest (LoRA+).
SPEEDUPS = {"head": 2, "lora_B": 2, "rest": 1}


class Learner:
    def __init__(self, scorer: Scorer, hardware: HardwareSettings, accelerator: Accelerator) -> None:
        self.scorer, self._accelerator = scorer, accelerator
        self.weights = scorer.trainable()
        parts: dict[str, list[Tensor]] = {part: [] for part in SPEEDUPS}
        for name, weight in self.weights.items():
            parts[next((part for part in SPEEDUPS if part in name.split(".")), "rest")].append(weight)
        groups = [{"params": weights, "part": part} for part, weights in parts.items()]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self._may_checkpoint = hardware.gradient_checkpointing == "auto"
        if hardware.gradient_checkpointing is True:
            scorer.recompute_activations()

    def step(self, passages: Sequence[Passage], lessons: Lessons, head_rate: float, adapter_rate: float) -> float:
        """Learn from some passages of `lessons`, and return their pairs' mean loss."""
        for group in self.optimizer.param_groups:
            group["lr"] = SPEEDUPS[group["part"]] * (head_rate if group["part"] == "head" else adapter_rate)
            for weight in group["params"]:
                weight.requires_grad_(group["lr"] > 0)
        pairs = float(lessons.weights(np.concatenate([passage.rows for passage in passages])).sum())
        loss = self._backward_within_memory(self.share(passages), lessons, pairs)
        if self._accelerator.num_processes > 1:
            loss = self._sum_over_processes(loss)
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0, foreach=True)
        self.optimizer.step()
        return float(loss)

    def share(self, passages: Sequence[Passage]) -> Sequence[Passage]:
        """This process's part of the passages. It may be empty."""
        index, count = self._accelerator.process_index, self._accelerator.num_processes
        return passages[len(passages) * index // count : len(passages) * (index + 1) // count]

    def _backward_within_memory(self, passages: Sequence[Passage], lessons: Lessons, pairs: float) -> Tensor:
        if self._may_checkpoint:
            try:
                return self._backward(passages, lessons, pairs)
            except torch.OutOfMemoryError:
                log.warning("The GPU's memory is short, so gradient checkpointing is now on.")
            # Outside the handler, whose traceback keeps the failed attempt's activations alive.
            self._may_checkpoint = False
            self.scorer.recompute_activations()
        return self._backward(passages, lessons, pairs)

    def _backward(self, passages: Sequence[Passage], lessons: Lessons, pairs: float) -> Tensor:
        self.optimizer.zero_grad()
        total = torch.zeros((), device=self.scorer.device)
        for batch in self.scorer.batches(passages):
            loss = lessons.loss(self.scorer(batch), batch.rows) / pairs
            self._accelerator.backward(loss)
            total += loss.detach()
        return total

    def _sum_over_processes(self, loss: Tensor) -> Tensor:
        """One exchange a step. Processes run different numbers of batches, which DistributedDataParallel cannot."""
        weights = [weight for weight in self.weights.values() if weight.requires_grad]
        gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
        total: Tensor = self._accelerator.reduce(torch.cat([part.flatten() for part in (*gradients, loss)]), "sum")
        for weight, gradient in zip(weights, total[:-1].split([weight.numel() for weight in weights]), strict=True):
            weight.grad = gradient.view_as(weight)
        return total[-1]
