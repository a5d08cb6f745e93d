"""TimeBank's and AQUAINT's own links, as auxiliary data: between events, to times, and to the document's date."""

from dataclasses import replace

import numpy as np

from gdllm_core.corpora import tempeval3
from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.downloads import locate
from gdllm_core.corpora.timeml import TIME, read_with_times
from gdllm_core.documents import Document, Relation
from gdllm_core.labels import INVERSES, LabelSet
from gdllm_core.sentences import sentence_starts

# TimeML's finer labels are too rare to learn, so each joins the nearest of TB-Dense's.
_COARSE = {
    "IBEFORE": "BEFORE",
    "IAFTER": "AFTER",
    "IDENTITY": "SIMULTANEOUS",
    **dict.fromkeys(("BEGUN_BY", "ENDED_BY", "DURING_INV"), "INCLUDES"),
    **dict.fromkeys(("BEGINS", "ENDS", "DURING"), "IS_INCLUDED"),
}
LABELS = LabelSet.closed(_COARSE.values())


def load_timeml_links() -> list[Corpus]:
    """A corpus for each kind of link. A link from an event to itself stands for one to the document's date."""
    sources = [tempeval3.source(part) for part in ("TimeBank", "AQUAINT")]
    root = locate("timeml", sources, tempeval3.TERMS)
    parts = [_by_kind(*read_with_times(root / source.folder / name)) for source in sources for name in source.checksums]
    return [Corpus("timeml", LABELS, documents) for documents in zip(*parts, strict=True)]


def _by_kind(document: Document, date: str) -> list[Document]:
    """Links beyond the next sentence are left out, since they would make a whole document one training step."""
    starts = sentence_starts(document.text)
    sentence = {event.id: np.searchsorted(starts, event.start, "right") for event in document.events}
    times = {event.id for event in document.events if event.type == TIME}
    between_events, to_times, to_date = kinds = list[list[Relation]]([[], [], []])
    for link in document.relations:
        source, target, label = link.source, link.target, _COARSE.get(str(link.label), str(link.label))
        if source == date:
            source, target, label = target, source, INVERSES[label]
        if source not in sentence or source == target or {source, target} <= {*times, date}:
            continue
        if target == date:
            to_date.append(Relation(source, source, label))
        elif target in sentence and abs(sentence[source] - sentence[target]) <= 1:
            (to_times if times & {source, target} else between_events).append(Relation(source, target, label))
    return [replace(document, relations=tuple(relations)) for relations in kinds]
