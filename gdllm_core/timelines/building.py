"""From a document's scored pairs to its timeline."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gdllm_core.documents import Document
from gdllm_core.events.candidates import Candidates
from gdllm_core.graph.refiner import Refiner
from gdllm_core.pair_table import label_names
from gdllm_core.timelines.answers import Answers
from gdllm_core.timelines.calibration import Calibration
from gdllm_core.timelines.timeline import Link, Timeline


def build_timeline(candidates: Candidates, refiner: Refiner, calibration: Calibration) -> Timeline:
    """Pairs that the user asked about all get the system's answer. Of other pairs, only those it orders are kept."""
    document, links, threads = candidates.document, [], []
    if document.relations:
        answers = Answers.of(document, candidates.probabilities, refiner, fill=not candidates.asked)
        names, probabilities = label_names(answers.labels, refiner.labels), calibration.probabilities(answers).tolist()
        for row in np.flatnonzero(answers.linked | candidates.asked).tolist():
            pair = document.relations[row]
            links.append(
                Link(
                    pair.source,
                    pair.target,
                    names[row],
                    probability=round(probabilities[row], 4),
                    origin="inferred" if answers.inferred[row] else "predicted",
                    direct=bool(answers.direct[row]),
                )
            )
        threads = _threads(document, answers)
    return Timeline(
        document.id,
        document.text,
        tuple(event for event in document.events if event.id not in candidates.background),
        split=document.split,
        relations=tuple(links),
        threads=tuple(threads),
        labels=refiner.labels,
    )


def _threads(document: Document, answers: Answers) -> list[tuple[str, ...]]:
    """In the order in which the text first mentions them."""
    links, count = np.array(document.pairs())[answers.linked], len(document.events)
    _, threads = connected_components(coo_array((np.ones(len(links)), links.T), shape=(count, count)), directed=False)
    members: dict[int, list[str]] = {}
    for event in np.lexsort([answers.times[:, 0], threads]).tolist():
        members.setdefault(threads[event], []).append(document.events[event].id)
    return [tuple(thread) for thread in members.values() if len(thread) > 1]
