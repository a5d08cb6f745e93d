"""Tables with one pair a row, marked in its text as in the paper: She [EV1] paid [/EV1], then [EV2] left [/EV2]."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from gdllm_core.corpora import limits
from gdllm_core.corpora.files import File
from gdllm_core.corpora.reading import Draft, Link, Reading
from gdllm_core.corpora.table_rows import MARKER, MARKUP, read_rows
from gdllm_core.documents import Event, Split

# Markers come with spaces around them or not, so rows on one text are spaced differently. A span therefore counts the
# characters that are not spaces, and those alone tell which text a row is on.
Span = tuple[int, int]


@dataclass(slots=True)
class _Text:
    file: File
    line: int
    id: str | None
    text: str
    rows: list[tuple[Span, Span, str | None, str, int]] = field(default_factory=list)


def read(files: Sequence[File], reading: Reading) -> None:
    texts: dict[tuple[str, Split | None], _Text] = {}
    count = 0
    for file in files:
        name, split = str(file.name), reading.splits.of_file(file)
        for number, (line, cells) in enumerate(read_rows(file, reading), 1):
            if reading.predicting and not MARKER.search(cells["text"]):
                own = cells.get("id") or f"{file.name.stem}#{number}"
                reading.add(Draft(file, line, own, cells["text"], (), [], split))
                continue
            text, letters, source, target = _unmark(cells["text"], file, line)
            key = letters, reading.splits.of_field(cells.get("split"), file, line) or split
            found = texts.get(key) or texts.setdefault(key, _Text(file, line, cells.get("id") or None, text))
            if len(text) < len(found.text):
                found.text = text
            found.rows.append((source, target, cells.get("label") or None, name, line))
            limits.CORPUS_PAIRS.check(count := count + 1, file.shown)

    # Texts with the same id are excerpts of one document, and each needs an id of its own.
    uses = Counter((found.file.name, found.id) for found in texts.values())
    seen: Counter[object] = Counter()
    for (_, split), found in texts.items():
        seen[shared := (found.file.name, found.id)] += 1
        name = found.id if found.id and uses[shared] == 1 else f"{found.id or found.file.name.stem}#{seen[shared]}"
        reading.add(_document(found, name, split))


def _unmark(marked: str, file: File, line: int) -> tuple[str, str, Span, Span]:
    """The text, the same without spaces, and the spans of its two events."""
    limits.CHARACTERS.check(len(marked) - MARKUP, file.at(line))
    first, *rest = MARKER.split(marked.replace("\r\n", "\n"))
    markers = [closing + number for closing, number in zip(rest[::3], rest[1::3], strict=True)]
    if sorted(markers) != ["/1", "/2", "1", "2"]:
        found = " ".join(f"[{marker[:-1]}EV{marker[-1]}]" for marker in markers[:8]) or "none"
        raise file.error(line, f"the text needs each of [EV1] [/EV1] [EV2] [/EV2] once, and has {found}.")

    pieces = [first, *rest[2::3]]  # marker i stands between pieces i and i + 1
    letters = ["".join(piece.split()) for piece in pieces]
    positions, spans = list(accumulate(map(len, letters))), []
    for number in "12":
        start, end = markers.index(number), markers.index(f"/{number}")
        if positions[start] >= positions[end]:
            raise file.error(line, f"there is no word between [EV{number}] and [/EV{number}].")
        if pieces[start + 1].startswith(" ") and pieces[end].endswith(" "):
            pieces[start + 1] = pieces[start + 1][1:]
            pieces[end] = pieces[end].removesuffix(" ")
        spans.append((positions[start], positions[end]))
    return "".join(pieces).strip(), "".join(letters), spans[0], spans[1]


def _document(found: _Text, name: str, split: Split | None) -> Draft:
    offsets = [match.start() for match in re.finditer(r"\S", found.text)]
    spans = sorted({span for row in found.rows for span in row[:2]})
    ids = {span: f"e{number}" for number, span in enumerate(spans, 1)}
    events = [Event(ids[start, end], offsets[start], offsets[end - 1] + 1) for start, end in spans]
    links = [Link(ids[source], ids[target], label, file, line) for source, target, label, file, line in found.rows]
    origin = found.id and f"{split} {found.id}"  # Each split may number its own from 0.
    return Draft(found.file, found.line, name, found.text, events, links, split, origin)
