"""TimeML: events marked in the text or by offsets, and the TLINKs between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lxml import etree

from gdllm_core.corpora import limits
from gdllm_core.corpora.corpus import Skipped
from gdllm_core.corpora.files import File
from gdllm_core.corpora.reading import Draft, Link, Reading, check_span
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError

Element = etree._Element

TIME = "TIMEX3"  # the type of a time that is taken for an event

# Tags and attributes are compared in lower case, without their namespace.
_SOURCE = ("eventinstanceid", "eventid", "fromid", "from", "source")
_TARGET = ("relatedtoeventinstance", "relatedtoevent", "relatedtoeventid", "toid", "to", "target")
_TIME = ("timeid", "relatedtotime")
_DATES = ("CREATION_TIME", "PUBLICATION_TIME")
# Not a part of the text in a file without TEXT, unless they hold an event.
_HEADERS = {"docid", "docno", "doctype", "dct", "date_time", "extrainfo", "lastextrainfo", "header", "trailer"}


@dataclass(frozen=True, slots=True)
class TimeML:
    """A file's text and events, without its links."""

    document: Document
    instances: dict[str, str]  # eiid -> eid
    skipped: tuple[Skipped, ...]


def read_timeml(path: Path) -> TimeML:
    file = File.alone(path)
    return _markup(_parse(file), file, path.stem)


def read_with_times(path: Path) -> tuple[Document, str]:
    """A well-formed TempEval-3 file with its times as further events and all its links, and its own date's id."""
    root = _parse(file := File.alone(path))
    markup, (_, spans) = _markup(root, file, path.stem), _text(root)
    times = {element: _attributes(element) for element in root.iter("timex3")}
    date = next(values["tid"] for values in times.values() if values.get("functionindocument") in _DATES)
    written = [Event(values["tid"], *spans[element], TIME) for element, values in times.items() if element in spans]
    links = []
    for values in map(_attributes, root.iter("tlink")):
        source, target = (markup.instances.get(end, end) for end in _ends(values))
        links.append(Relation(source, target, values["reltype"]))
    return replace(markup.document, events=(*markup.document.events, *written), relations=tuple(links)), date


def recognises(file: File) -> bool:
    """All but a whole XML file of another kind, so that a damaged file is reported and not passed over."""
    content = file.read(limits.DOCUMENT_BYTES).replace(b"\0", b"") if file.suffix == ".xml" else b""
    return not content.rstrip().endswith(b">") or bool(re.search(rb"(?i)<(\w+:)?(timeml|event|tlink)[\s>]", content))


def read(files: Sequence[File], reading: Reading) -> None:
    for file in files:
        root = _parse(file)
        parts = [part for part in root if part.tag == "timeml"]
        if len(parts) < 2:
            _add(root, file, file.name.stem, reading)
        for number, part in enumerate(parts if len(parts) > 1 else (), 1):
            _add(part, file, (part.findtext("docid") or "").strip() or f"{file.name.stem}-{number}", reading)


def _add(root: Element, file: File, name: str, reading: Reading) -> None:
    markup = _markup(root, file, name)
    reading.skipped += markup.skipped
    if next(root.iter("slink", "alink", "clink"), None) is not None:
        reading.note("SLINKs, ALINKs and CLINKs do not order events in time, and are not read.")
    document, links = markup.document, list(_links(root, markup, file, reading))
    split = reading.splits.of_folders(file)
    reading.add(Draft(file, _line(root), name, document.text, document.events, links, split))


def _parse(file: File) -> Element:
    content = file.read(limits.DOCUMENT_BYTES)
    if not content.strip():
        raise InputError(f"{file.shown}: the file is empty.")
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        line = error.lineno or 1
        if "Text node too long" in error.msg:
            raise limits.CHARACTERS.error(file.at(line)) from error
        advice = " External entities are never read." if error.msg.startswith("Entity") else ""
        raise file.error(line, f"not well-formed XML: {error.msg}.{advice}") from error
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname.lower()
    if next(root.iter("timeml", "text", "event"), None) is None:
        raise file.error(_line(root), "this XML is not TimeML: it has no TimeML, TEXT or EVENT element.")
    return root


def _markup(root: Element, file: File, name: str) -> TimeML:
    text, spans = _text(root)
    limits.CHARACTERS.check(len(text), file.shown)
    events: dict[str, Event] = {}
    instances: dict[str, str] = {}
    skipped = []
    for element in root.iter("event"):
        values, line = _attributes(element), _line(element)
        eid = _first(values, "eid", "id", "eventid", "eiid")
        instances |= {values["eiid"]: eid} if "eiid" in values else {}
        start, end = spans.get(element, (0, 0))
        words = text[start:end]
        start, end = end - len(words.lstrip()), start + len(words.rstrip())
        kind = _first(values, "class", "type") or None
        if not (element.text or len(element)) and (offsets := _offsets(values)):
            start, end = offsets[0], offsets[-1]
            written = values.get("text") if len(offsets) == 2 else None
            check_span(text, Event(eid, start, end), written, file.at(line))
        if not eid:
            reason = f"event without an id: {words[:40]!r}"
        elif eid in events:
            reason = f"duplicate event id: {eid}"
        elif start >= end:
            reason = f"event without words: {eid}" if element in spans else f"event outside TEXT: {eid}"
        else:
            events[eid] = Event(eid, start, end, kind)
            limits.EVENTS.check(len(events), file.at(line))
            continue
        skipped.append(Skipped(str(file.name), line, reason))
    for values in map(_attributes, root.iter("makeinstance")):
        instances[_first(values, "eiid", "id")] = _first(values, "eventid", "eid")
    return TimeML(Document(name, text, tuple(events.values())), instances, tuple(skipped))


def _text(root: Element) -> tuple[str, dict[Element, tuple[int, int]]]:
    """The document's text, and the span of each EVENT and TIMEX3 inside it."""
    bodies = [body for body in root.iter("text") if next(body.iterancestors("text"), None) is None]
    parts: list[str] = []
    spans: dict[Element, tuple[int, int]] = {}
    length = 0

    def write(words: str | None) -> None:
        nonlocal length
        words = (words or "") if bodies or length else (words or "").lstrip()
        parts.append(words)
        length += len(words)

    def walk(element: Element) -> None:
        start = length
        write(element.text)
        for child in element:
            if bodies or child.tag not in _HEADERS or child.find(".//event") is not None:
                walk(child)
            write(child.tail)
        if element.tag in ("event", "timex3"):
            spans[element] = (start, length)

    for number, body in enumerate(bodies or [root]):
        write("\n" if number else "")
        walk(body)
    text = "".join(parts)
    kept = len(text) if bodies else len(text.rstrip())
    return text[:kept], {element: (min(start, kept), min(end, kept)) for element, (start, end) in spans.items()}


def _offsets(values: dict[str, str]) -> list[int]:
    """Of an event that stands apart from the text, as i2b2, MAE and TARSQI write it."""
    written = values.get("spans") or f"{_first(values, 'start', 'begin')}~{values.get('end', '')}"
    whole = re.fullmatch(r"\d{1,9}~\d{1,9}(,\d{1,9}~\d{1,9})*", written)
    return [int(number) for number in re.split("[~,]", written)] if whole else []


def _links(root: Element, markup: TimeML, file: File, reading: Reading) -> Iterator[Link]:
    events = {event.id for event in markup.document.events}
    unused = {_first(_attributes(element), "eid", "id") for element in root.iter("event")} - events
    times = {_first(_attributes(element), "tid", "id") for element in root.iter("timex3", "timex", "sectime")}

    def event(reference: str) -> str:
        guess = re.sub("^ei", "e", reference)
        if not markup.instances and reference not in events and guess in events:
            reading.note("In files that declare no event instances, a link to ei1 was read as a link to e1, and so on.")
            return guess
        return markup.instances.get(reference) or reference

    for element in root.iter("tlink"):
        values, line = _attributes(element), _line(element)
        source, target = _ends(values)
        link = Link(event(source), event(target), _first(values, "reltype", "type") or None, str(file.name), line)
        ends = {link.source, link.target} - events
        if not source or not target:
            reading.skip_link(link, f"link without two ends: {source or target or 'none'}")
        elif ends and (ends & times or _first(values, *_TIME)):
            reading.skip_link(link, f"link to a time: {source} and {target}")
        elif ends & unused:
            reading.skip_link(link, f"link to a skipped event: {min(ends & unused)}")
        else:
            yield link


def _ends(values: dict[str, str]) -> tuple[str, str]:
    return _first(values, *_SOURCE, "timeid"), _first(values, *_TARGET, "relatedtotime")


def _attributes(element: Element) -> dict[str, str]:
    # ISO-TimeML writes a reference as #e1.
    return {str(name).rpartition("}")[2].lower(): value.strip().removeprefix("#") for name, value in element.items()}


def _first(values: dict[str, str], *names: str) -> str:
    return next((values[name] for name in names if values.get(name)), "")


def _line(element: Element) -> int:
    return element.sourceline or 1
