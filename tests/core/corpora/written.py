"""Small corpora written to disk, and what was read from them in words."""

import json

from gdllm_core.corpora.catalog import load_corpus, read_corpus
from gdllm_core.settings import parse_overrides, resolve_settings

TEXT = "She paid, then left and slept."
EVENTS = [
    {"id": "e1", "start": 4, "end": 8},
    {"id": "e2", "start": 15, "end": 19},
    {"id": "e3", "start": 24, "end": 29},
]


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / next(iter(files))


def record(*links, **changes):
    """A native line. A link is written as "e1 BEFORE e2", and "e1 ? e2" has no label."""
    ends = (link.split() for link in links)
    relations = [{"source": s, "target": t, "label": None if label == "?" else label} for s, label, t in ends]
    return json.dumps({"id": "d1", "text": TEXT, "events": EVENTS, "relations": relations} | changes) + "\n"


def read(path, *assignments):
    return read_corpus(str(path), resolve_settings(None, parse_overrides(assignments)))


def load(path, *assignments):
    return load_corpus(str(path), resolve_settings(None, parse_overrides(assignments)))


def sentences(corpus):
    found = []
    for document in corpus.documents:
        words = {event.id: document.text[event.start : event.end] for event in document.events}
        found += [f"{words[r.source]} {r.label} {words[r.target]}" for r in document.relations]
    return found


def causes(corpus):
    return [(item.line, item.cause) for item in corpus.skipped]
