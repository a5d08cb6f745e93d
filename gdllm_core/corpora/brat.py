"""brat standoff: a .txt file, and beside it an .ann file of spans, events and relations."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from math import comb

from gdllm_core.corpora import limits
from gdllm_core.corpora.brat_offsets import Span, align
from gdllm_core.corpora.brat_types import Uses, event_types, is_time
from gdllm_core.corpora.files import File
from gdllm_core.corpora.reading import Draft, Link, Reading, numbered_lines
from gdllm_core.corpora.spelling import known_label
from gdllm_core.documents import Event, Split
from gdllm_core.errors import InputError

_SPAN = re.compile(r"(\S+)\s+(\S+)\s+(\d{1,9} \d{1,9}(?:; ?\d{1,9} \d{1,9})*)(?:\s(.*))?")
_SECOND_ROLES = ("arg2", "to", "target")


@dataclass(slots=True)
class _Standoff:
    file: File
    text: str = ""
    spans: dict[str, Span] = field(default_factory=dict)
    triggers: dict[str, str] = field(default_factory=dict)  # an E's id -> its T's
    lines: dict[str, int] = field(default_factory=dict)  # of each E
    arguments: set[str] = field(default_factory=set)  # the T's that fill a role of an E
    links: list[Link] = field(default_factory=list)

    def kind(self, name: str) -> str | None:
        span = self.spans.get(self.triggers.get(name, name))
        return span.type if span else None


def read(files: Sequence[File], reading: Reading) -> None:
    parsed = [_parse(file, reading) for file in files]
    kinds = {span.type for standoff in parsed for span in standoff.spans.values()}
    if named := {kind.casefold() for kind in reading.settings.files.event_types}:
        chosen = {kind for kind in kinds if kind.casefold() in named}
    else:
        chosen = event_types(kinds, _uses(parsed))
    if others := kinds - chosen:
        reading.note(
            f"Spans read as events: {', '.join(sorted(chosen)) or 'none'}. Not events: {', '.join(sorted(others))}. "
            "files.event_types changes that."
        )
    for standoff in parsed:
        reading.add(_document(standoff, chosen, reading.splits.of_folders(standoff.file), reading))


def _parse(given: File, reading: Reading) -> _Standoff:
    file, text_file = given.beside(".ann"), given.beside(".txt")
    if not file or not text_file:
        raise InputError(f"{given.shown}: brat needs a .txt and an .ann file of the same name, and one is missing.")
    standoff, name = _Standoff(file), str(file.name)
    for line, content in numbered_lines(reading.text(file, limits.DOCUMENT_BYTES)):
        key, *fields = content.split() or ["#"]
        roles = [tuple(item.rsplit(":", 1)) for item in fields if ":" in item]
        if key in standoff.spans or key in standoff.triggers:
            raise file.error(line, f"the id '{key}' is used twice")
        if key[0] == "T" and (match := _SPAN.fullmatch(content.strip())):
            numbers = [int(number) for number in re.findall(r"\d+", match[3])]
            standoff.spans[key] = Span(match[2], list(zip(numbers[::2], numbers[1::2], strict=True)), match[4], line)
        elif key[0] == "E" and roles:
            standoff.triggers[key], standoff.lines[key] = roles[0][1], line
            standoff.arguments.update(other for _, other in roles[1:] if other.startswith("T"))
            # Some schemes order events through their arguments: E1 Event:T1 Before:E2.
            arguments = ((role.rstrip("0123456789"), other) for role, other in roles[1:] if other.startswith("E"))
            standoff.links += [Link(key, other, role, name, line) for role, other in arguments if known_label(role)]
        elif key[0] == "R" and len(fields) >= 3 and ":" in fields[1] and ":" in fields[2]:
            ends = sorted(
                (item.rsplit(":", 1) for item in fields[1:3]), key=lambda end: end[0].lower() in _SECOND_ROLES
            )
            standoff.links.append(Link(ends[0][1], ends[1][1], fields[0], name, line))
        elif key == "*" and len(fields) >= 3:
            if fields[0] == "Equiv":
                reading.skip(file, line, f"not a temporal link: {' '.join(fields)}")
                continue
            limits.PAIRS.check(len(standoff.links) + comb(len(fields) - 1, 2), file.at(line))
            standoff.links += [Link(*pair, fields[0], name, line) for pair in combinations(fields[1:], 2)]
        elif not re.fullmatch(r"#.*|[AMN]\w*\d", key):
            raise file.error(line, f"not a whole brat annotation: {content.strip()[:80]!r}")
    standoff.text = align(text_file, file, standoff.spans, reading)
    return standoff


def _uses(parsed: Sequence[_Standoff]) -> Uses:
    uses = Uses()
    for standoff in parsed:
        uses.triggers.update(map(standoff.kind, standoff.triggers))
        uses.arguments.update(map(standoff.kind, standoff.arguments))
        for link in standoff.links:
            joined = uses.ordered if link.label and known_label(link.label) else uses.linked
            joined.update(map(standoff.kind, (link.source, link.target)))
    return uses


def _document(standoff: _Standoff, kinds: Collection[str], split: Split | None, reading: Reading) -> Draft:
    file = standoff.file
    events = []
    event_of: dict[str, str] = {}  # a trigger stands for its event
    for name, trigger in standoff.triggers.items():
        if trigger not in standoff.spans:
            reading.skip(file, standoff.lines[name], f"dangling id: {trigger}")
        event_of.setdefault(trigger, name)
    plain = {name: name for name in standoff.spans if name not in event_of}
    for name, trigger in (standoff.triggers | plain).items():
        if (span := standoff.spans.get(trigger)) and span.type in kinds:
            events.append(Event(name, min(span.fragments)[0], max(end for _, end in span.fragments), span.type))
    links = [
        link._replace(source=event_of.get(link.source, link.source), target=event_of.get(link.target, link.target))
        for link in _between_events(standoff, kinds, reading)
    ]
    return Draft(file, 1, file.name.stem, standoff.text, events, links, split)


def _between_events(standoff: _Standoff, kinds: Collection[str], reading: Reading) -> Iterator[Link]:
    for link in standoff.links:
        others = [
            (name, kind) for name in (link.source, link.target) if (kind := standoff.kind(name)) and kind not in kinds
        ]
        if others:
            name, kind = others[0]
            what = "a time" if is_time(kind) else "an entity"
            reading.skip_link(link, f"link to {what}: {link.source} {link.label} {link.target}, where {name} is {kind}")
        else:
            yield link
