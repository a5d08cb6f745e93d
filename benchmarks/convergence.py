"""Dev micro-F1 after each epoch and the time it took, for the baseline and for GDLLM.

python -m benchmarks.convergence --model FacebookAI/roberta-base --corpus tbdense
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, cast

from scipy.special import softmax
from transformers import TrainerCallback

from benchmarks.baseline import Baseline, Tuning
from benchmarks.job import Job, clock
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.language.hub import resolve_backbone
from gdllm_core.language.training import finetune
from gdllm_core.monitor import Monitor
from gdllm_core.settings import parse_overrides, resolve_settings


class Curve(Monitor):
    """(seconds, dev micro-F1) per epoch. The clock starts before the model loads."""

    def __init__(self, side: str, timer: Callable[[], float]) -> None:
        self.side, self.timer, self.start = side, timer, timer()
        self.points: list[tuple[float, float]] = []

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        if (score := values.get("dev_micro_f1")) is not None:
            self.points.append((seconds := self.timer() - self.start, score))
            print(f"{self.side}, epoch {len(self.points)}: {score:.1%} after {seconds:.0f} s", flush=True)


def train_baseline(job: Job, tuning: Tuning, epochs: int, rate: float, curve: Curve) -> Curve:
    """Its F1 is taken under a decision rule fitted on dev, as GDLLM's is."""
    baseline = Baseline(job)
    dev: Any = sorted(baseline.examples("dev"), key=lambda example: len(example["input_ids"]))

    class Validate(TrainerCallback):
        def on_epoch_end(self, *arguments: Any, **options: Any) -> None:
            # Grouping by length reorders these too, so the gold labels must come back with them.
            logits, gold, _ = cast(Any, trainer.predict(dev))
            scores = softmax(logits, axis=1)
            curve.metrics(
                0, {"dev_micro_f1": DecisionRule.fit(baseline.corpus.labels, scores, gold).score(scores, gold)}
            )

        def on_log(self, *arguments: Any, **options: Any) -> None:
            if "loss" in (logs := options["logs"]):
                print(f"{curve.side}, epoch {logs['epoch']:.2f}: training loss {logs['loss']:.3f}", flush=True)

    recipe: dict[str, Any] = {"num_train_epochs": epochs, "learning_rate": rate, "warmup_steps": 0.1}
    recipe |= {"logging_strategy": "steps", "logging_steps": 25}
    examples = baseline.examples("train")
    trainer = baseline.trainer(tuning, examples, Validate(), train_sampling_strategy="group_by_length", **recipe)
    trainer.train()
    return curve


def train_ours(job: Job, curve: Curve) -> Curve:
    settings = job.settings
    with tempfile.TemporaryDirectory() as out:
        finetune(load_corpus(settings.corpus), resolve_backbone(settings.model), settings, Path(out), curve)
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--corpus", default="tbdense")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument(
        "--baseline",
        choices=("stock", "marked"),
        default="stock",
        help="marked is GDLLM's own per-pair encoding, for a model with which the stock classifier does not learn",
    )
    parser.add_argument("--baseline-epochs", type=int, default=3)
    parser.add_argument("--baseline-rate", type=float, default=3e-4)
    parser.add_argument("--baseline-batch", type=int, default=Tuning.batch_size)
    parser.add_argument("--baseline-attention", default=Tuning.attention)
    parser.add_argument(
        "--processor-time", action="store_true", help="with OMP_NUM_THREADS=1, for a machine that has other work"
    )
    options = parser.parse_args()
    timer = time.process_time if options.processor_time else clock
    layers = {"model": options.model, "corpus": options.corpus}, parse_overrides(options.set)
    job, baseline = Job(resolve_settings(None, *layers)), Curve(options.baseline, timer)

    if options.baseline == "stock":
        tuning = Tuning(options.baseline_batch, options.baseline_attention)
        train_baseline(job, tuning, options.baseline_epochs, options.baseline_rate, baseline)
    else:
        marked = {"encoding": "marked", "finetune.epochs": options.baseline_epochs}
        train_ours(Job(resolve_settings(None, *layers, marked)), baseline)
    seconds, best = max(baseline.points, key=lambda point: point[1])
    ours = train_ours(job, Curve(job.settings.encoding, timer))
    reached = [taken for taken, score in ours.points if score >= best]
    outcome = f"reached it {seconds / reached[0]:.1f} times sooner" if reached else "did not reach it"
    print(f"The baseline's best was {best:.1%}. GDLLM {outcome}.")


if __name__ == "__main__":
    main()
