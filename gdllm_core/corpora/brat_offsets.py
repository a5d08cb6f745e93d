"""Fitting brat's offsets to their text.

Tools disagree on whether a carriage return, a byte-order mark and the second half of an emoji count as characters, and
a file may have gained the first two after it was annotated. Each span repeats its words, which tells how it counts.
"""

import codecs
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product

from gdllm_core.corpora import limits
from gdllm_core.corpora.files import File
from gdllm_core.corpora.reading import Reading

Fragments = list[tuple[int, int]]


@dataclass(slots=True)
class Span:
    type: str
    fragments: Fragments
    words: str | None
    line: int


def align(text_file: File, file: File, spans: Mapping[str, Span], reading: Reading) -> str:
    """The text with plain line ends. The spans are moved onto it, or the first that fits in no way is an error."""
    saved = reading.text(text_file, limits.DOCUMENT_BYTES)
    text = saved.replace("\r\n", "\n").replace("\r", "\n")
    limits.CHARACTERS.check(len(text), text_file.shown)
    marked = text_file.read(limits.DOCUMENT_BYTES).startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE))

    attempts = []
    for extra in _countings(saved, marked):
        moved = {
            name: [(start - bisect_left(extra, start), end - bisect_left(extra, end)) for start, end in span.fragments]
            for name, span in spans.items()
        }
        wrong = [name for name, span in spans.items() if not _fits(text, moved[name], span.words)]
        if not wrong:
            for name, span in spans.items():
                span.fragments = moved[name]
            return text
        attempts.append((wrong, moved))

    (name, *_), moved = min(attempts, key=lambda attempt: len(attempt[0]))
    raise file.error(
        spans[name].line,
        f"the span {name} does not match its text: it should be {(spans[name].words or '')[:80]!r}, but "
        f"{text_file.name.name} has {_words(text, moved[name])[:80]!r} there. Was the text edited afterwards?",
    )


def _countings(saved: str, marked: bool) -> Iterator[list[int]]:
    """For each way to count, the positions that are no characters of the plain text. brat's own way comes first."""
    special = [(match.start(), match[0] == "\r") for match in re.finditer("\r(?=\n)|[\U00010000-\U0010ffff]", saved)]
    for halves, mark, returns in product((False, True), (True, False) if marked else (False,), (True, False)):
        extra, shift = [0] if mark else [], int(mark)
        for position, is_return in special:
            if is_return and returns:
                extra.append(position + shift)
            elif is_return:
                shift -= 1
            elif halves:
                shift += 1
                extra.append(position + shift)
        yield extra


def _words(text: str, fragments: Fragments) -> str:
    return " ".join(text[start:end] for start, end in fragments)


def _fits(text: str, fragments: Fragments, words: str | None) -> bool:
    if not all(start < end <= len(text) for start, end in fragments):
        return False
    found, written = (unicodedata.normalize("NFC", item) for item in (_words(text, fragments), words or ""))
    return not words or found.split() == written.split()
