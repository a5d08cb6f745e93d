"""The native format: JSON Lines, one document a line."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from gdllm_core.corpora.assembly import assemble
from gdllm_core.corpora.corpus import Skipped
from gdllm_core.corpora.files import File
from gdllm_core.corpora.json_lines import Record, records
from gdllm_core.corpora.reading import Draft, Link, Reading, check_span
from gdllm_core.corpora.settings import CorpusSettings
from gdllm_core.documents import Document, Event, Relation


@dataclass(frozen=True, slots=True)
class _Event:
    id: str
    start: int
    end: int
    type: str | None = None
    text: str | None = None


class _Document(Record):
    id: Annotated[str, StringConstraints(min_length=1)]
    split: str | None = None
    text: str
    events: tuple[_Event, ...]
    relations: tuple[Relation, ...] | None = None


class _Text(_Document):
    id: str = ""
    events: tuple[_Event, ...] = ()


def read(files: Sequence[File], reading: Reading) -> None:
    for file in files:
        doubtful = []
        name, split, ids = str(file.name), reading.splits.of_file(file), set()
        for line, record in records(file, _Text if reading.predicting else _Document, reading):
            record.id = record.id or f"{file.name.stem}#{line}"
            if record.id in ids:
                raise file.error(line, f"the document id '{record.id}' is used twice")
            ids.add(record.id)
            events = [Event(event.id, event.start, event.end, event.type) for event in record.events]
            for event, written in zip(events, record.events, strict=True):
                check_span(record.text, event, written.text, file.at(line))
                if written.text is None and _looks_shifted(record.text, event):
                    doubtful.append(f"line {line}: {record.text[event.start : event.end][:40]!r}")
            links = [
                Link(r.source, r.target, (r.label or "").strip() or None, name, line) for r in record.relations or ()
            ]
            own = reading.splits.of_field(record.split, file, line)
            reading.add(Draft(file, line, record.id, record.text, events, links, own or split))
        if doubtful:
            reading.note(
                f"Events in {name} that begin or end on a space or inside a word: {len(doubtful):,} (first on "
                f"{doubtful[0]}). Offsets count characters, not bytes or UTF-16 units."
            )


def _looks_shifted(text: str, event: Event) -> bool:
    edges = (text[max(0, offset - 1) : offset + 1] for offset in (event.start, event.end))
    # Scripts without letter case mostly have no spaces between words either.
    cuts = any(len(edge) == 2 and all(letter.islower() for letter in edge) for edge in edges)
    return cuts or text[event.start].isspace() or text[event.end - 1].isspace()


def read_jsonl(path: Path) -> tuple[list[Document], list[Skipped]]:
    """The file's documents, and the relations left out of them."""
    reading = Reading.start(CorpusSettings())
    read([File.alone(path)], reading)
    corpus = assemble(path.stem, reading, keep_unlabelled=True)
    return list(corpus.documents), list(corpus.skipped)
