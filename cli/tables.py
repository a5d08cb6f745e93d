"""Scores and corpus counts as terminal tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Column, Table

from gdllm_cli.terminal import say, stdout
from gdllm_core.evaluation.report import percent

SCORES = {
    "micro_f1": "Micro-F1",
    "precision": "Precision",
    "recall": "Recall",
    "macro_f1": "Macro-F1",
    "accuracy": "Accuracy",
    "accuracy_without_vague": "Accuracy, no VAGUE",
}


def print_scores(metrics: Mapping[str, Any]) -> None:
    systems = {
        "GDLLM": metrics,
        "Language model alone": metrics["language_model"],
        "Majority class": metrics["majority"],
    }
    test = [system["test"] for system in systems.values()]
    rows = [[title, *(percent(scores[name]) for scores in test)] for name, title in SCORES.items()]
    rows.insert(1, ["  95% interval", *(" to ".join(map(percent, scores["micro_f1_interval"])) for scores in test)])
    rows.append(["Micro-F1 on dev", *(percent(system["dev"]["micro_f1"]) for system in systems.values())])
    say(f"\n{metrics['corpus']}: {metrics['test']['pairs']:,} test pairs")
    print_table(["", *systems], rows)

    rows = [
        [buckets[0]["distance"], f"{buckets[0]['pairs']:,}", *(percent(bucket["micro_f1"]) for bucket in buckets)]
        for buckets in zip(*(scores["by_distance"] for scores in test), strict=True)
    ]
    print_table(["Micro-F1 by distance", "Pairs", *systems], rows)
    say(f"Graph: {metrics['graph']['used']}. {metrics['graph']['reason']}")
    say(f"The majority class is {metrics['majority']['label']}.")
    for note in metrics["notes"]:
        say(note)


def print_corpus(summary: Mapping[str, Any]) -> None:
    splits = summary["splits"].values()
    rows = [[name.title(), *(f"{split[name]:,}" for split in splits)] for name in ("documents", "events", "pairs")]
    rows += [[f"  {label}", *(f"{split['labels'][label]:,}" for split in splits)] for label in summary["labels"]]
    print_table([summary["name"], *summary["splits"]], rows)

    causes: dict[str, list[Mapping[str, Any]]] = {}
    for skipped in summary["skipped"]:
        causes.setdefault(skipped["reason"].partition(":")[0], []).append(skipped)
    for cause, (first, *others) in causes.items():
        say(f"Skipped {1 + len(others):,}: {cause} (first in {first['file']}, line {first['line']})")
    say("--json lists every skipped item." if causes else "Nothing was skipped.")
    for note in summary["notes"]:
        say(note)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(headers[0], *(Column(header, justify="right") for header in headers[1:]), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    stdout.print(table)
