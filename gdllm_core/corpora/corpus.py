"""A corpus, and the account of what was left out of it."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from gdllm_core.documents import SPLITS, Document, Split
from gdllm_core.labels import LabelSet


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something in a source file that is not in the corpus."""

    file: str
    line: int
    reason: str


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    labels: LabelSet
    documents: tuple[Document, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()

    def split(self, name: Split) -> list[Document]:
        return [document for document in self.documents if document.split == name]

    def summary(self) -> dict[str, Any]:
        """What `gdllm corpus --json` prints."""
        return {
            "name": self.name,
            "labels": list(self.labels.names),
            "splits": {name: self._count(documents) for name in SPLITS if (documents := self.split(name))},
            "skipped": [asdict(skipped) for skipped in self.skipped],
            "notes": list(self.notes),
        }

    def _count(self, documents: list[Document]) -> dict[str, Any]:
        labels = Counter(relation.label for document in documents for relation in document.relations)
        distances = Counter(distance for document in documents for distance in document.distances())
        return {
            "documents": len(documents),
            "events": sum(len(document.events) for document in documents),
            "pairs": labels.total(),
            "labels": {name: labels[name] for name in self.labels.names},
            "distances": {str(distance): distances[distance] for distance in sorted(distances)},
        }
