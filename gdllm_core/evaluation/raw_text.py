"""Scores from raw text: of the events that the model finds, and of the links between those."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document
from gdllm_core.evaluation.metrics import ratio, scores_of
from gdllm_core.events.candidates import read_candidates
from gdllm_core.graph.refiner import Refiner
from gdllm_core.labels import LabelSet
from gdllm_core.timelines.building import build_timeline
from gdllm_core.timelines.calibration import Calibration
from gdllm_core.timelines.timeline import Timeline

Span = tuple[int, int]
BINS = 10


def evaluate_raw_text(corpus: Corpus, found: Path, graph: Path) -> dict[str, Any]:
    """By split, and None for one without labels. `found` is the export stage's, and `graph` the graph stage's."""
    refiner, calibration = Refiner.load(graph), Calibration.load(graph)
    gold = {document.id: document for document in corpus.documents}

    def timelines(split: str) -> Iterable[tuple[Timeline, Document]]:
        for candidates in read_candidates(found, gold, len(corpus.labels)):
            document = gold[candidates.document.id]
            if document.split == split and any(relation.label for relation in document.relations):
                yield build_timeline(candidates, refiner, calibration), document

    return {split: score_timelines(timelines(split), corpus.labels) for split in ("dev", "test")}


def score_timelines(timelines: Iterable[tuple[Timeline, Document]], labels: LabelSet) -> dict[str, Any] | None:
    """An event is right if a gold pair has just that span. A link is right if that pair has its label.

    Any other link is wrong, also one on a pair that nobody labelled. The calibration error leaves those out.
    """
    events, links, judged = np.zeros(3, dtype=np.int64), np.zeros(3, dtype=np.int64), []
    for timeline, document in timelines:
        ours, theirs = _spans(timeline), _spans(document)
        annotated = {theirs[name] for relation in document.relations for name in (relation.source, relation.target)}
        events += len(annotated & set(ours.values())), len(ours), len(annotated)

        inverses = labels.inverse_names
        gold = {(theirs[r.target], theirs[r.source]): inverses[r.label] for r in document.relations if r.label}
        gold |= {(theirs[r.source], theirs[r.target]): r.label for r in document.relations if r.label}
        asked = ((link, (ours[link.source], ours[link.target])) for link in timeline.relations)
        marks = [(link.probability, gold[pair] == link.label) for link, pair in asked if pair in gold]
        wanted = sum(relation.label not in (None, labels.none) for relation in document.relations)
        links += sum(right for _, right in marks), len(timeline.relations), wanted
        judged += marks
    if not events[2]:
        return None
    probabilities, right = np.reshape(judged, (-1, 2)).T
    misses = np.bincount((probabilities * BINS).astype(np.int64).clip(max=BINS - 1), probabilities - right)
    return {
        "events": {**scores_of(events, "f1"), "found": int(events[1]), "gold": int(events[2])},
        "links": {**scores_of(links, "f1"), "found": int(links[1]), "gold": int(links[2])},
        "calibration_error": float(ratio(np.abs(misses).sum(), len(judged))),
        "calibration_links": len(judged),
    }


def _spans(document: Document) -> dict[str, Span]:
    return {event.id: (event.start, event.end) for event in document.events}
