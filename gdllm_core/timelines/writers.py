"""Timelines as files. Each writer takes them one at a time."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from gdllm_core.corpora.timeml_writer import to_timeml
from gdllm_core.errors import InputError
from gdllm_core.storage import FORMAT_VERSION
from gdllm_core.timelines.listing import listing
from gdllm_core.timelines.timeline import Timeline

Writer = Callable[[Iterable[Timeline], BinaryIO], None]

_OF_AN_EVENT = {"text": pa.string(), "start": pa.int32(), "end": pa.int32()}
LINKS = pa.schema(
    dict.fromkeys(("doc_id", "source", "target", "label"), pa.string())
    | {"probability": pa.float64(), "origin": pa.string(), "direct": pa.bool_()}
    | {f"{side}_{name}": kind for side in ("source", "target") for name, kind in _OF_AN_EVENT.items()},
    metadata={"format_version": str(FORMAT_VERSION)},
)
ROW_GROUP = 20_000
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _as_text(pieces: Callable[[Iterable[Timeline]], Iterable[str]]) -> Writer:
    def write(timelines: Iterable[Timeline], file: BinaryIO) -> None:
        for piece in pieces(timelines):
            file.write(piece.encode())
            file.flush()

    return write


def _jsonl(timelines: Iterable[Timeline]) -> Iterator[str]:
    # Many readers take these three for the end of a line.
    escapes = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}
    return (json.dumps(timeline.to_dict(), ensure_ascii=False).translate(escapes) + "\n" for timeline in timelines)


def _html(timelines: Iterable[Timeline]) -> Iterator[str]:
    from gdllm_core.timelines.view import page

    return page(timelines)


def _rows(timeline: Timeline) -> Iterator[tuple[Any, ...]]:
    spans = {event.id: (timeline.words(event), event.start, event.end) for event in timeline.events}
    for r in timeline.relations:
        link = r.source, r.target, r.label, r.probability, r.origin, r.direct
        yield timeline.id, *link, *spans[r.source], *spans[r.target]


def _csv(timelines: Iterable[Timeline]) -> Iterator[str]:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    for rows in chain([[LINKS.names]], map(_rows, timelines)):
        cells = ([f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in r] for r in rows)
        csv.writer(lines := io.StringIO()).writerows(cells)
        yield lines.getvalue()


def _parquet(timelines: Iterable[Timeline], file: BinaryIO) -> None:
    rows = chain.from_iterable(map(_rows, timelines))
    with pq.ParquetWriter(file, LINKS) as writer:
        while group := list(islice(rows, ROW_GROUP)):
            writer.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=LINKS))


def _timeml(timelines: Iterable[Timeline]) -> Iterator[str]:
    """One document is a TimeML file. Several are TimeML elements within a Corpus element."""
    rest = iter(timelines)
    first = list(islice(rest, 2))
    yield '<?xml version="1.0" encoding="utf-8"?>\n' + ("" if len(first) == 1 else "<Corpus>\n")
    for timeline in chain(first, rest):
        extras = [{"origin": r.origin, "probability": str(r.probability)} for r in timeline.relations]
        printable = replace(timeline, id=_NOT_XML.sub(" ", timeline.id), text=_NOT_XML.sub(" ", timeline.text))
        yield to_timeml(printable, extras, declared=False).decode()
    yield "" if len(first) == 1 else "</Corpus>\n"


WRITERS: dict[str, Writer] = {
    "txt": _as_text(lambda timelines: map(listing, timelines)),
    "jsonl": _as_text(_jsonl),
    "csv": _as_text(_csv),
    "parquet": _parquet,
    "tml": _as_text(_timeml),
    "html": _as_text(_html),
}
_ALSO = {"text": "txt", "ndjson": "jsonl", "pq": "parquet", "timeml": "tml", "xml": "tml", "htm": "html"}


def format_named(name: str) -> str:
    """A key of `WRITERS`, from a format's name or a file's."""
    suffix = (PurePath(name).suffix or name).lower().removeprefix(".")
    if (known := _ALSO.get(suffix, suffix)) not in WRITERS:
        raise InputError(f"'{name}' names no output format. Choose one of: {', '.join(f'.{key}' for key in WRITERS)}.")
    return known
