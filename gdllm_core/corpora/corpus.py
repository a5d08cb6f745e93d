"""A corpus, and the account of what was left out of it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from gdllm_core.documents import SPLITS, Document, Split
from gdllm_core.labels import LabelSet


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something in a source file that is not in the corpus. A reason reads "cause: details"."""

    file: str
    line: int
    reason: str

    @property
    def cause(self) -> str:
        return self.reason.partition(":")[0]


@dataclass(frozen=True, slots=True)
class Corpus:
    name: str
    labels: LabelSet
    documents: tuple[Document, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()

    def split(self, name: Split) -> list[Document]:
        return [document for document in self.documents if document.split == name]

    def used_labels(self) -> list[str]:
        """The labels that some pair has. The label set also holds their inverses."""
        used = {relation.label for document in self.documents for relation in document.relations}
        return [name for name in self.labels.names if name in used]

    def causes(self) -> dict[str, int]:
        """How many items were skipped for each cause."""
        return dict(Counter(skipped.cause for skipped in self.skipped))

    def account(self) -> list[str]:
        """The notes, and a sentence on what was skipped."""
        counts = "; ".join(f"{count:,} ({cause})" for cause, count in self.causes().items())
        return [*self.notes, *([f"Skipped: {counts}. `gdllm corpus` lists them."] if counts else [])]

    def summary(self, most_skipped: int | None = None) -> dict[str, Any]:
        """What `gdllm corpus --json` prints."""
        used = self.used_labels()
        return {
            "name": self.name,
            "labels": used,
            "splits": {name: _count(documents, used) for name in SPLITS if (documents := self.split(name))},
            "skipped_counts": self.causes(),
            "skipped": [{"file": s.file, "line": s.line, "reason": s.reason} for s in self.skipped[:most_skipped]],
            "notes": list(self.notes),
        }


def _count(documents: list[Document], used: list[str]) -> dict[str, Any]:
    labels = Counter(relation.label for document in documents for relation in document.relations)
    distances = Counter(distance for document in documents for distance in document.distances())
    return {
        "documents": len(documents),
        "events": sum(len(document.events) for document in documents),
        "pairs": labels.total(),
        "unlabelled": labels[None],
        "labels": {name: labels[name] for name in used},
        "distances": {str(distance): distances[distance] for distance in sorted(distances)},
    }
