"""The pairs to predict in a test set that marks events and nothing else."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from gdllm_core.corpora import limits
from gdllm_core.documents import Document, Relation

COVERED = 0.95


def pair_test_events(documents: Sequence[Document]) -> tuple[list[Document], list[str]]:
    """If no test pair has a label, test documents without pairs get all that are as near as most training pairs."""
    test = [document for document in documents if document.split == "test"]
    bare = {document.id for document in test if not document.relations and len(document.events) > 1}
    if not test or any(relation.label for document in test for relation in document.relations):
        return list(documents), []
    notes = ["The test split has no labels, so it gets predictions and no scores."]
    distances = Counter(distance for d in documents if d.split == "train" for distance in d.distances())
    if not bare or not distances:
        return list(documents), notes

    within = accumulate(distances[distance] for distance in range(max(distances) + 1))
    reach = next(distance for distance, count in enumerate(within) if count >= COVERED * distances.total())
    total = 0
    for document in test:
        if document.id in bare:
            count = sum(min(i, reach + 1) for i in range(len(document.events)))
            limits.PAIRS.check(count, f"The pairs to predict in '{document.id}'")
            limits.CORPUS_PAIRS.check(total := total + count, "The pairs to predict")
    notes.append(
        f"Test documents that list no pairs get every pair with at most {reach} events between, "
        f"as {COVERED:.0%} of the training pairs have."
    )
    return [_paired(document, reach) if document.id in bare else document for document in documents], notes


def _paired(document: Document, reach: int) -> Document:
    events = document.events
    pairs = (Relation(first.id, second.id) for i, first in enumerate(events, 1) for second in events[i : i + reach + 1])
    return replace(document, relations=tuple(pairs))
