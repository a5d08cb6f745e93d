"""What every format's reader hands in: documents as annotated, and an account of what it left out."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from bs4 import UnicodeDammit

from gdllm_core.corpora import limits
from gdllm_core.corpora.corpus import Skipped
from gdllm_core.corpora.files import File
from gdllm_core.corpora.settings import CorpusSettings
from gdllm_core.corpora.split_names import SplitNames
from gdllm_core.documents import Event, Split
from gdllm_core.errors import InputError
from gdllm_core.labels import Definition


class Link(NamedTuple):
    """A relation as a file has it: its label may be spelled anyhow, and its pair may be linked again."""

    source: str
    target: str
    label: str | None
    file: str
    line: int


@dataclass(slots=True)
class Draft:
    file: File
    line: int
    id: str
    text: str
    events: Sequence[Event]
    links: list[Link]
    split: Split | None
    origin: str | None = None  # shared by the excerpts of one document, which stay in one split


@dataclass(slots=True)
class Reading:
    settings: CorpusSettings
    splits: SplitNames
    documents: list[Draft] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)  # an ordered set
    scheme: dict[str, Definition] = field(default_factory=dict)  # labels that the format defines in its own way
    pairs: int = 0
    predicting: bool = False  # a text needs no id, events or labels

    @classmethod
    def start(cls, settings: CorpusSettings, needs_splits: bool = True) -> Self:
        return cls(settings, SplitNames(settings.splits, strict=needs_splits))

    def add(self, document: Draft) -> None:
        """Checks the document, and takes it without the links that join no two of its events."""
        place = document.file.at(document.line)
        ids = check_events(document.text, document.events, place)
        limits.PAIRS.check(len(document.links), place)

        links = []
        for link in document.links:
            if link.source not in ids or link.target not in ids:
                self.skip_link(link, f"dangling id: {link.target if link.source in ids else link.source}")
            elif link.source == link.target:
                self.skip_link(link, f"self-link: {link.source}")
            else:
                links.append(link)
        document.links = links
        self.pairs += len(links)
        limits.CORPUS_PAIRS.check(self.pairs, place)
        self.documents.append(document)

    def skip(self, file: File, line: int, reason: str) -> None:
        self.skipped.append(Skipped(str(file.name), line, reason))

    def skip_link(self, link: Link, reason: str) -> None:
        self.skipped.append(Skipped(link.file, link.line, reason))

    def note(self, note: str) -> None:
        self.notes[note] = None

    def text(self, file: File, limit: limits.Limit) -> str:
        """Without its byte-order mark, and with its line ends as they are."""
        wanted = self.settings.files.encoding
        content = file.read(limit)
        if content in (b"", codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE):
            return ""
        decoded = UnicodeDammit(content, user_encodings=[wanted, "windows-1252"])
        text = decoded.unicode_markup or ""
        if "\0" in text or decoded.contains_replacement_characters:
            raise InputError(f"{file.shown}: this is not text. If it is meant to be, save it as UTF-8.")
        if (found := decoded.original_encoding) and found != wanted and not found.startswith("utf"):
            self.note(
                f"Files that are not {wanted} were read as {found}. If their text looks wrong, set files.encoding."
            )
        return text


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its ending. Unlike `splitlines`, it takes no Unicode separator for the end of a line."""
    return enumerate((line[0] for line in re.finditer(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+", text)), 1)


def check_events(text: str, events: Sequence[Event], place: str) -> set[str]:
    """Returns their ids."""
    limits.CHARACTERS.check(len(text), place)
    limits.EVENTS.check(len(events), place)
    ids: set[str] = set()
    for event in events:
        if event.id in ids:
            raise InputError(f"{place}: the event id '{event.id}' is used twice")
        check_span(text, event, None, place)
        ids.add(event.id)
    return ids


def check_span(text: str, event: Event, words: str | None, place: str) -> None:
    """`words` is what the file says that the span holds, if it says."""
    span = f"event '{event.id}' spans {event.start} to {event.end}"
    if not 0 <= event.start < event.end <= len(text) or text[event.start : event.end].isspace():
        raise InputError(f"{place}: {span}, which marks no word in a text of {len(text)} characters")
    if words is not None and (found := text[event.start : event.end]).split() != words.split():
        raise InputError(
            f"{place}: {span}, which is {found[:80]!r} and not {words[:80]!r}. "
            "Offsets count characters from 0, and the end is exclusive."
        )
