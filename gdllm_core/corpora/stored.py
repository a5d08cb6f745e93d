"""Writing documents in the native format, and reading back what GDLLM itself wrote."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gdllm_core.documents import Document, Event, Relation


def read_written(path: Path) -> list[Document]:
    """What `write_jsonl` was given, without checking it again."""
    with path.open(encoding="utf-8") as file:
        return [_document(json.loads(line)) for line in file]


def _document(record: dict[str, Any]) -> Document:
    # A large corpus names the same few events and labels millions of times.
    same = sys.intern
    relations = tuple(
        Relation(same(r["source"]), same(r["target"]), same(r["label"]) if "label" in r else None)
        for r in record["relations"]
    )
    events = tuple(Event(**event) for event in record["events"])
    return Document(record["id"], record["text"], events, relations, record.get("split"))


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
