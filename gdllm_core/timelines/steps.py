"""A timeline as numbered steps, for the terminal and the page."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from gdllm_core.documents import Event
from gdllm_core.timelines.timeline import Link, Timeline

CONTEXT = 45  # characters on each side of an event


class Note(NamedTuple):
    """A link, read from one of its events: "after", and the other's step."""

    phrase: str
    other: "Step"
    link: Link


@dataclass(slots=True, eq=False)
class Step:
    number: int
    event: Event
    before: str
    words: str
    after: str
    notes: list[Note] = field(default_factory=list)

    def upwards(self) -> list[Note]:
        """The direct links to steps that are listed above it, the nearest first."""
        notes = (note for note in self.notes if note.link.direct and note.other.number < self.number)
        return sorted(notes, key=lambda note: -note.other.number)


def steps_of(timeline: Timeline) -> tuple[list[list[Step]], list[Step]]:
    """The steps of each thread, and those of the unordered events."""
    threads, unordered = timeline.ordered(), timeline.unordered()
    listed = [*(event for thread in threads for event in thread), *unordered]
    steps = {event.id: _step(number, event, timeline.text) for number, event in enumerate(listed, 1)}
    inverses = timeline.labels.inverse_names
    for link in timeline.relations:
        if link.label and link.label != timeline.labels.none:
            source, target, inverse = steps[link.source], steps[link.target], inverses[link.label]
            source.notes.append(Note(_phrase(link.label), target, link))
            target.notes.append(Note(_phrase(inverse) if inverse else f"“{_phrase(link.label)}” from", source, link))
    return [[steps[event.id] for event in thread] for thread in threads], [steps[event.id] for event in unordered]


def _phrase(label: str) -> str:
    return label.lower().replace("_", " ")


def _step(number: int, event: Event, text: str) -> Step:
    start, end = max(0, event.start - CONTEXT), event.end + CONTEXT
    before, words, after = (
        re.sub(r"\s+", " ", part)
        for part in (text[start : event.start], text[event.start : event.end], text[event.end : end])
    )
    before = "…" + before.split(" ", 1)[-1] if start else before.lstrip()
    after = after.rsplit(" ", 1)[0] + "…" if end < len(text) else after.rstrip()
    return Step(number, event, before, words, after)
