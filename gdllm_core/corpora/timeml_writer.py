"""Documents as TimeML 1.2 files."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from lxml import etree

from gdllm_core.documents import Document
from gdllm_core.errors import InputError


def write_timeml(documents: Iterable[Document], folder: Path) -> None:
    """One file for each document, in a folder for each split."""
    # All are made before any is written, so that a failure leaves no part of a corpus behind.
    files = {folder / (d.split or "") / f"{_file_name(d.id)}.tml": to_timeml(d) for d in documents}
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def to_timeml(document: Document, extras: Sequence[Mapping[str, str]] = (), declared: bool = True) -> bytes:
    """`extras` holds further attributes for each relation's TLINK."""
    try:
        root = _tree(document)
        for link, attributes in zip(root.iter("TLINK"), extras, strict=False):
            link.attrib.update(dict(attributes))
        return etree.tostring(root, encoding="utf-8", xml_declaration=declared) + b"\n"
    except ValueError as error:
        raise InputError(f"Document '{document.id}' has control characters, which XML cannot hold.") from error


def _tree(document: Document) -> etree._Element:
    root = etree.Element("TimeML")
    root.text = "\n"

    def add(tag: str, **values: str | None) -> etree._Element:
        element = etree.SubElement(root, tag, {name: value for name, value in values.items() if value})
        element.tail = "\n"
        return element

    add("DOCID").text = document.id
    body, text = add("TEXT"), document.text
    body.text, written = text[: document.events[0].start] if document.events else text, 0
    inline = []
    for event in document.events:
        element = add("EVENT", eid=event.id, **{"class": event.type})
        if event.start < written:
            # Elements cannot overlap, so this one stands apart from the text.
            element.attrib.update({"start": str(event.start), "end": str(event.end)})
        else:
            inline.append((event, element))
            written = event.end
    for i, (event, element) in enumerate(inline, 1):
        body.append(element)
        element.text = text[event.start : event.end]
        element.tail = text[event.end : inline[i][0].start if i < len(inline) else None]

    instances = {event.id: f"ei{number}" for number, event in enumerate(document.events, 1)}
    for eid, eiid in instances.items():
        add("MAKEINSTANCE", eventID=eid, eiid=eiid)
    for number, relation in enumerate(document.relations, 1):
        ends = {"eventInstanceID": instances[relation.source], "relatedToEventInstance": instances[relation.target]}
        add("TLINK", lid=f"l{number}", relType=relation.label, **ends)
    return root


def _file_name(name: str) -> str:
    """An id can hold anything, and must neither leave the folder nor name a hidden file."""
    escaped = "".join(c if c.isalnum() or c in " ._-" else quote(c, safe="").replace("~", "%7E") for c in name)
    return f"%{ord(escaped[0]):X}{escaped[1:]}" if escaped.startswith((".", "_")) else escaped
