"""The text and events of a TimeML file."""

from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from gdllm_core.corpora.corpus import Skipped
from gdllm_core.documents import Document, Event
from gdllm_core.errors import InputError


@dataclass(frozen=True, slots=True)
class TimeML:
    document: Document
    instances: dict[str, str]  # eiid -> eid
    skipped: tuple[Skipped, ...]


def read_timeml(path: Path) -> TimeML:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: not well-formed XML: {error.msg}") from error
    body = root.find("TEXT")
    if body is None:
        raise InputError(f"{path}: there is no TEXT element.")

    text, starts, events = "", [], []
    for action, element in etree.iterwalk(body, events=("start", "end")):
        if action == "start":
            starts.append(len(text))
            text += element.text or ""
            continue
        span = text[starts.pop() :]
        if element.tag == "EVENT":
            start = len(text) - len(span.lstrip())
            events.append(Event(element.get("eid", ""), start, start + len(span.strip()), element.get("class")))
        if element is not body:
            text += element.tail or ""

    inside = {event.id for event in events}
    skipped = tuple(
        Skipped(path.name, element.sourceline or 0, f"event outside TEXT: {element.get('eid')}")
        for element in root.iter("EVENT")
        if element.get("eid") not in inside
    )
    instances = {element.get("eiid", ""): element.get("eventID", "") for element in root.iter("MAKEINSTANCE")}
    return TimeML(Document(path.stem, text, tuple(events)), instances, skipped)
