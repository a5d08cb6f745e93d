"""Pairs per second in training and scoring, against stock Transformers + PEFT.

python -m benchmarks.throughput --model HuggingFaceTB/SmolLM2-135M --corpus tbdense
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace

import torch

from benchmarks import baseline, ours
from benchmarks.job import DEVICE, SHAPES, TASKS, Job, Task, in_own_process, matmul_rate
from gdllm_core.language.backbone import Architecture
from gdllm_core.settings import parse_overrides, resolve_settings


def compare(job: Job, tasks: Sequence[Task], marked: bool, tokens: int) -> None:
    rate = matmul_rate(job.dtype)
    machine = torch.cuda.get_device_name() if DEVICE.type == "cuda" else f"{torch.get_num_threads()} CPU threads"
    print(f"{job.shape or job.settings.model} on {job.settings.corpus}")
    print(f"{machine}, {job.dtype}, {rate / 1e9:.0f} GFLOP/s")
    tunings, _ = in_own_process(baseline.tune, job, tasks, tokens // 4)
    print(f"The baseline's best settings: {tunings}\n")

    print("| Side | Task | Tokens a pass | Pairs/s | Ratio | Share of matmul rate | Peak GB |\n" + "|---" * 7 + "|")
    stock, peak = in_own_process(baseline.measure, job, tunings, tokens)
    for task, timing in zip(tasks, stock, strict=True):
        print(f"| baseline | {task} | {timing.tokens} | {timing.pairs_per_second:.1f} | 1 | | {peak:.1f} |", flush=True)
    for encoding in ("one-pass", "marked") if marked and Architecture.of(job.config()).causal else ("one-pass",):
        encoded = replace(job, settings=job.settings.model_copy(update={"encoding": encoding}))
        timings, peak = in_own_process(ours.measure, encoded, tasks, tokens)
        for task, timing, other in zip(tasks, timings, stock, strict=True):
            ratio, share = other.seconds / timing.seconds, timing.flops_per_token * timing.tokens_per_second / rate
            figures = f"{timing.tokens} | {timing.pairs_per_second:.1f} | {ratio:.2f} | {share:.0%} | {peak:.1f}"
            print(f"| {encoding} | {task} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--corpus", default="tbdense")
    parser.add_argument("--shape", choices=SHAPES, help="random weights in this shape, with --model's tokenizer")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument(
        "--tokens", type=int, default=100_000 if DEVICE.type == "cuda" else 6000, help="how many to time for a figure"
    )
    parser.add_argument("--task", choices=TASKS, help="time only this one")
    parser.add_argument("--no-marked", action="store_true", help="on a decoder, time only one-pass")
    options = parser.parse_args()
    layers = {"model": options.model, "corpus": options.corpus}, parse_overrides(options.set)
    job = Job(resolve_settings(None, *layers), options.shape)
    compare(job, [options.task] if options.task else TASKS, not options.no_marked, options.tokens)


if __name__ == "__main__":
    main()
