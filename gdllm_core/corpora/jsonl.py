"""The native format: JSON Lines, one document a line."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError

from gdllm_core.corpora.corpus import Skipped
from gdllm_core.documents import Document, Event, Relation, Split
from gdllm_core.errors import InputError
from gdllm_core.labels import INVERSES


def _split_name(value: object) -> object:
    if not isinstance(value, str):
        return value
    name = value.strip().lower()
    return "dev" if name in ("val", "valid", "validation") else name or None


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Annotated[str, StringConstraints(min_length=1)]
    split: Annotated[Split | None, BeforeValidator(_split_name)] = None
    text: str
    events: tuple[Event, ...]
    relations: tuple[Relation, ...] | None = None


def read_jsonl(path: Path) -> tuple[list[Document], list[Skipped]]:
    """The file's documents, and the relations left out of them."""
    documents: dict[str, Document] = {}
    skipped: list[Skipped] = []
    for number, line in _lines(path):
        try:
            document = _parse(line)
            if document.id in documents:
                raise ValueError(f"the document id '{document.id}' is used twice")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        documents[document.id], reasons = _distinct_pairs(document)
        skipped += [Skipped(path.name, number, reason) for reason in reasons]
    return list(documents.values()), skipped


def write_jsonl(documents: Iterable[Document], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for document in documents:
            record = _present(
                id=document.id,
                split=document.split,
                text=document.text,
                events=[_present(id=e.id, start=e.start, end=e.end, type=e.type) for e in document.events],
                relations=[_present(source=r.source, target=r.target, label=r.label) for r in document.relations],
            )
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _parse(line: str) -> Document:
    try:
        record = _Record.model_validate_json(line.strip())
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "expected one whole JSON document a line"
        raise ValueError(f"{place}: {problem['msg'].replace('line 1 column', 'column')}") from error
    ids: set[str] = set()
    for event in record.events:
        if event.id in ids:
            raise ValueError(f"the event id '{event.id}' is used twice")
        if not 0 <= event.start < event.end <= len(record.text) or record.text[event.start : event.end].isspace():
            raise ValueError(
                f"event '{event.id}' spans {event.start} to {event.end}, "
                f"which marks no word in a text of {len(record.text)} characters"
            )
        ids.add(event.id)
    relations = []
    for relation in record.relations or ():
        if unknown := {relation.source, relation.target} - ids:
            raise ValueError(f"a relation names the event '{min(unknown)}', which is not in the document's events")
        relations.append(Relation(relation.source, relation.target, (relation.label or "").strip().upper() or None))
    return Document(record.id, record.text, record.events, tuple(relations), record.split)


def _distinct_pairs(document: Document) -> tuple[Document, list[str]]:
    """The document with one relation per pair of events, and the reason for each that was removed."""
    by_pair: dict[frozenset[str], list[Relation]] = {}
    for relation in document.relations:
        by_pair.setdefault(frozenset((relation.source, relation.target)), []).append(relation)
    kept, reasons = [], []
    for first, *repeats in by_pair.values():
        pair = f"{first.source} and {first.target}"
        if first.source == first.target:
            reasons += [f"self-link: {first.source}"] * (1 + len(repeats))
        elif any(_conflict(first, other) for other in repeats):
            reasons += [f"conflicting labels: {pair}"] * (1 + len(repeats))
        else:
            kept.append(first)
            reasons += [f"repeated pair: {pair}"] * len(repeats)
    return replace(document, relations=tuple(kept)), reasons


def _conflict(first: Relation, other: Relation) -> bool:
    if first.source == other.source:
        return first.label != other.label
    return first.label in INVERSES and INVERSES[first.label] != other.label
