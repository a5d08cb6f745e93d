"""A few of a corpus's relations as sentences, so that a reader sees at once if its convention is reversed."""

from collections.abc import Sequence
from heapq import nsmallest

from gdllm_core.documents import Document, Event

PER_LABEL = 2
MOST_LABELS = 30
LOOKED_AT = 200  # per label
MARGIN = 40

_PHRASES = {
    "INCLUDES": "includes",
    "IS_INCLUDED": "is included in",
    "SIMULTANEOUS": "is simultaneous with",
    "EQUAL": "is equal in time to",
    "IBEFORE": "is immediately before",
    "IAFTER": "is immediately after",
    "IDENTITY": "is the same event as",
    "DURING_INV": "lasts throughout",
    "OVERLAP": "overlaps",
    "VAGUE": "has no clear order with",
    **{name: name.lower() for name in ("BEGINS", "ENDS", "CONTAINS", "MEETS", "OVERLAPS", "STARTS", "FINISHES")},
    **{name: f"is {name.lower().replace('_', ' ')}" for name in ("BEFORE", "AFTER", "DURING", "BEGUN_BY", "ENDED_BY")},
}


def examples(documents: Sequence[Document], labels: Sequence[str]) -> list[dict[str, str]]:
    """For each label, pairs whose events are near enough to be read together."""
    found: dict[str | None, list[tuple[Document, Event, Event]]] = {label: [] for label in labels[:MOST_LABELS]}
    for document in documents:
        events = {event.id: event for event in document.events}
        for relation in document.relations:
            if (pairs := found.get(relation.label)) is not None and len(pairs) < LOOKED_AT:
                pairs.append((document, events[relation.source], events[relation.target]))
    return [
        _example(str(label), *pair)
        for label, pairs in found.items()
        for pair in nsmallest(PER_LABEL, pairs, key=lambda pair: max(abs(pair[1].start - pair[2].start), 2 * MARGIN))
    ]


def _example(label: str, document: Document, source: Event, target: Event) -> dict[str, str]:
    text = document.text
    first, second = sorted((source, target), key=lambda event: event.start)
    between = text[first.end : second.start]
    if len(between) > 3 * MARGIN:
        between = f"{between[:MARGIN]} ... {between[-MARGIN:]}"
    before, after = text[max(0, first.start - MARGIN) : first.start], text[second.end : second.end + MARGIN]
    # Without the words that the margin cuts through.
    before = before.split(" ", 1)[-1] if first.start > MARGIN else before
    after = after.rsplit(" ", 1)[0] if len(after) == MARGIN else after
    words = {event: " ".join(text[event.start : event.end].split())[: 2 * MARGIN] for event in (source, target)}
    return {
        "document": document.id,
        "sentence": f"'{words[source]}' {_PHRASES.get(label, f'is {label}')} '{words[target]}'",
        "context": " ".join(f"{before}[{words[first]}]{between}[{words[second]}]{after}".split()),
    }
