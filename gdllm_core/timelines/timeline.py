"""What GDLLM makes of a text: its events, the links between them, and their order."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from gdllm_core.decoding.closure import Closure
from gdllm_core.decoding.order import implied_label
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet

Origin = Literal["predicted", "inferred"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Link(Relation):
    """Reads "source is LABEL target"."""

    probability: float  # that the label is right
    origin: Origin  # the model's own answer for the pair, or what the other links made of it
    direct: bool  # the other links do not imply it


@dataclass(frozen=True, slots=True, kw_only=True)
class Timeline(Document):
    """A partial order: two events are ordered only if links order them."""

    relations: tuple[Link, ...]
    threads: tuple[tuple[str, ...], ...]  # each set of linked events, in an order of beginning that every link allows
    labels: LabelSet = field(repr=False)

    def words(self, event: Event) -> str:
        return self.text[event.start : event.end]

    def ordered(self) -> list[list[Event]]:
        """The events of each thread."""
        events = {event.id: event for event in self.events}
        return [[events[name] for name in thread] for thread in self.threads]

    def unordered(self) -> list[Event]:
        """The events that no link places."""
        placed = {name for thread in self.threads for name in thread}
        return [event for event in self.events if event.id not in placed]

    def between(self, source: str, target: str) -> str | None:
        """The label that the links imply for any two events, however far apart, or None if they imply none."""
        position = {event.id: i for i, event in enumerate(self.events)}
        if source == target or not {source, target} <= position.keys():
            raise InputError(f"'{source}' and '{target}' are not the ids of two events of '{self.id}'.")
        meanings = dict[str | None, str | None](zip(self.labels.names, self.labels.meanings, strict=True))
        pairs = np.array([*self.pairs(), (position[source], position[target])])
        closure = Closure.of(pairs, [*(meanings.get(link.label) for link in self.relations), None])
        label = implied_label(closure.known[-1], self.labels)
        return None if label is None else self.labels.names[label]

    def to_dict(self) -> dict[str, Any]:
        """A line of the native format, with more fields."""
        links = [
            {"source": r.source, "target": r.target, "label": r.label}
            | {"probability": r.probability, "origin": r.origin, "direct": r.direct}
            for r in self.relations
        ]
        events = [
            {"id": e.id, "start": e.start, "end": e.end, "text": self.words(e)} | ({"type": e.type} if e.type else {})
            for e in self.events
        ]
        head = {"id": self.id} | ({"split": self.split} if self.split else {})
        return {**head, "text": self.text, "events": events, "relations": links, "threads": [*map(list, self.threads)]}

    @classmethod
    def from_dict(cls, record: Mapping[str, Any], labels: LabelSet) -> Self:
        return cls(
            record["id"],
            record["text"],
            tuple(Event(event["id"], event["start"], event["end"], event.get("type")) for event in record["events"]),
            split=record.get("split"),
            relations=tuple(Link(**link) for link in record["relations"]),
            threads=tuple(map(tuple, record["threads"])),
            labels=labels,
        )

    def _repr_html_(self) -> str:
        return Timelines([self])._repr_html_()


class Timelines(list[Timeline]):
    """A list that draws itself in a notebook."""

    def _repr_html_(self) -> str:
        from gdllm_core.timelines.view import notebook_frame

        return notebook_frame(self)
