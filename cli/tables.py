"""Scores as terminal tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.table import Column, Table

from gdllm_cli.terminal import say, stdout
from gdllm_core.evaluation.report import percent, scored_splits

SCORES = {
    "micro_f1": "Micro-F1",
    "precision": "Precision",
    "recall": "Recall",
    "macro_f1": "Macro-F1",
    "accuracy": "Accuracy",
    "accuracy_without_vague": "Accuracy, no VAGUE",
}
DECODED: dict[str, tuple[str, Callable[[Any], str]]] = {
    "contradictions": ("Contradictions", "{:,}".format),
    "micro_f1": ("Micro-F1", percent),
    "temporal_awareness": ("Temporal awareness", percent),
}


def print_scores(metrics: Mapping[str, Any]) -> None:
    splits = scored_splits(metrics)
    if "test" not in splits:
        say(f"\n{metrics['corpus']}: no test pair has a label, so there are predictions but no test scores.")
    if splits:
        _print_split(metrics, *splits)
        say(f"The majority class is {metrics['majority']['label']}. The language model alone is `--graph none`.")
    if splits and (raw := metrics.get("raw_text", {}).get(splits[0])):
        events, links = percent(raw["events"]["f1"]), percent(raw["links"]["f1"])
        say(f"From the raw {splits[0]} texts: event F1 {events}, and end-to-end relation F1 {links}.")
    say(f"Graph: {metrics['graph']['used']}. {metrics['graph']['reason']}")
    for note in metrics["notes"]:
        say(note)


def _print_split(metrics: Mapping[str, Any], split: str, *others: str) -> None:
    systems = {
        "GDLLM": metrics,
        "Language model alone": metrics["language_model"],
        "Majority class": metrics["majority"],
    }
    shown = [system[split] for system in systems.values()]
    rows = [[title, *(percent(scores[name]) for scores in shown)] for name, title in SCORES.items()]
    rows.insert(1, ["  95% interval", *(" to ".join(map(percent, scores["micro_f1_interval"])) for scores in shown)])
    rows += [[f"Micro-F1 on {name}", *(percent(s[name]["micro_f1"]) for s in systems.values())] for name in others]
    say(f"\n{metrics['corpus']}: {metrics[split]['pairs']:,} {split} pairs")
    print_table(["", *systems], rows)

    rows = [
        [title, *(f"{show(scores['before_decoding'][name])} -> {show(scores[name])}" for scores in shown[:2])]
        for name, (title, show) in DECODED.items()
    ]
    print_table(["Before -> after decoding", *list(systems)[:2]], rows)

    rows = [
        [indent + buckets[0]["distance"], f"{buckets[0]['pairs']:,}", *(percent(b["micro_f1"]) for b in buckets)]
        for part, indent in (("by_distance", ""), ("by_long_distance", "  "))
        for buckets in zip(*(scores[part] for scores in shown), strict=True)
    ]
    print_table(["Micro-F1 by distance", "Pairs", *systems], rows)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In a narrow terminal, cells fold rather than lose their ends."""
    columns = (Column(header, justify="right" if i else "left", overflow="fold") for i, header in enumerate(headers))
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    stdout.print(table)
