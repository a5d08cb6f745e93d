"""A corpus in the terminal: its counts, some of its relations, and the account of what was skipped."""

from collections.abc import Mapping
from typing import Any

from gdllm_cli.tables import print_table
from gdllm_cli.terminal import say
from gdllm_core.corpora.corpus import Corpus, Skipped
from gdllm_core.corpora.examples import examples

LISTED = 10
DISTANCES = {
    "0": (0, 0),
    "1": (1, 1),
    "2": (2, 2),
    "3-5": (3, 5),
    "6-15": (6, 15),
    "16-50": (16, 50),
    "51+": (51, None),
}


def print_corpus(corpus: Corpus, everything: bool = False) -> None:
    summary = corpus.summary(most_skipped=0)
    splits = summary["splits"].values()
    rows = [[name.title(), *(f"{split[name]:,}" for split in splits)] for name in ("documents", "events", "pairs")]
    rows += [[f"  {_plain(label)}", *(_share(s["labels"][label], s) for s in splits)] for label in summary["labels"]]
    if any(split["unlabelled"] for split in splits):
        rows.append(["  without a label", *(_share(split["unlabelled"], split) for split in splits)])
    rows.append(["Events between a pair"])
    for name, (least, most) in DISTANCES.items():
        if any(counts := [_between(split, least, most) for split in splits]):
            rows.append([f"  {name}", *map(_share, counts, splits)])
    print_table([_plain(corpus.name), *summary["splits"]], rows)

    if shown := examples(corpus.documents, summary["labels"]):
        say("Check that these are true. If a label reads backwards, add it to labels.reverse.")
        for example in shown:
            say(_plain(f"  {example['sentence']}"))
            say(_plain(f"      {example['document']}: {example['context']}"))
        say("")
    print_account(corpus, everything)


def print_account(corpus: Corpus, everything: bool = False) -> None:
    causes: dict[str, list[Skipped]] = {}
    for skipped in corpus.skipped:
        causes.setdefault(skipped.cause, []).append(skipped)
    for cause, items in causes.items():
        say(f"Skipped {len(items):,}: {cause}")
        listed = items if everything else items[:LISTED]
        say("\n".join(_plain(f"  {item.file}, line {item.line}:{item.reason.partition(':')[2]}") for item in listed))
        if len(listed) < len(items):
            say(f"  and {len(items) - len(listed):,} more, which `gdllm corpus --all` lists")
    if not causes:
        say("Nothing was skipped.")
    for note in corpus.notes:
        say(_plain(note))


def _between(split: Mapping[str, Any], least: int, most: int | None) -> int:
    counts: Mapping[str, int] = split["distances"]
    return sum(count for at, count in counts.items() if least <= int(at) and (most is None or int(at) <= most))


def _share(count: int, split: Mapping[str, Any]) -> str:
    return f"{count:,} {count / max(split['pairs'], 1):4.0%}"


def _plain(text: str) -> str:
    """A corpus's text must not drive the terminal."""
    return "".join("?" if ord(c) < 32 or 127 <= ord(c) < 160 else c for c in text)
