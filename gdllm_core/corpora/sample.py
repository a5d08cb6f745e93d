"""The built-in corpus. Its labels follow from an interval given to each event, so they never contradict each other."""

import re
import tomllib
from itertools import combinations
from pathlib import Path

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document, Event, Relation, Split
from gdllm_core.labels import VAGUE, LabelSet

NOTE = "The sample is model-written and model-labelled. It is for trying things out, and its scores mean little."

_EVENT = re.compile(r"\[([^|]+)\|(\w+)\|(?:(\d+)-(\d+)|\?)\]")


def load_sample() -> Corpus:
    entries = tomllib.loads(Path(__file__).with_name("sample.toml").read_text("utf-8"))["document"]
    documents = tuple(_document(entry["id"], entry["split"], entry["text"]) for entry in entries)
    labels = LabelSet.of(r.label for document in documents for r in document.relations if r.label)
    return Corpus("sample", labels, documents, notes=(NOTE,))


def _document(name: str, split: Split, annotated: str) -> Document:
    intervals: dict[Event, tuple[int, int] | None] = {}
    markup = 0
    for number, match in enumerate(_EVENT.finditer(annotated), 1):
        word, kind, begin, end = match.groups()
        start = match.start() - markup
        intervals[Event(f"e{number}", start, start + len(word), kind)] = (int(begin), int(end)) if begin else None
        markup += len(match[0]) - len(word)
    relations = tuple(Relation(a.id, b.id, _label(intervals[a], intervals[b])) for a, b in combinations(intervals, 2))
    return Document(name, _EVENT.sub(r"\1", annotated), tuple(intervals), relations, split)


def _label(a: tuple[int, int] | None, b: tuple[int, int] | None) -> str:
    if a is None or b is None:
        return VAGUE
    holds = {
        "SIMULTANEOUS": a == b,
        "BEFORE": a[1] < b[0],
        "AFTER": b[1] < a[0],
        "INCLUDES": a[0] <= b[0] and b[1] <= a[1],
        "IS_INCLUDED": b[0] <= a[0] and a[1] <= b[1],
    }
    return next((label for label, true in holds.items() if true), VAGUE)
