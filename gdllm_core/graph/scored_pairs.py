"""Documents together with a probability vector for each of their relations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document, Split
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Probabilities, gold_indices, probabilities_of, read_table, schema


@dataclass(frozen=True, slots=True)
class ScoredPairs:
    """`probabilities` has one row per relation, in the order of the documents and of their relations."""

    documents: Sequence[Document]
    labels: LabelSet
    probabilities: Probabilities

    def __post_init__(self) -> None:
        expected = (sum(len(document.relations) for document in self.documents), len(self.labels))
        if self.probabilities.shape != expected:
            raise InputError(
                f"The probabilities have shape {self.probabilities.shape}. "
                f"Give one row per relation and one column per label: {expected}."
            )

    @classmethod
    def read(cls, corpus: Corpus, path: Path) -> Self:
        table = read_table(path)
        pairs = [(d.id, relation.source, relation.target) for d in corpus.documents for relation in d.relations]
        if table.column_names != schema(corpus.labels).names or pairs != list(
            zip(*(table[name].to_pylist() for name in ("doc_id", "source", "target")), strict=True)
        ):
            raise InputError(f"{path} holds other pairs or labels than this corpus. Export it again from this corpus.")
        probabilities = probabilities_of(table, corpus.labels)
        if not np.isfinite(probabilities).all():
            raise InputError(
                f"{path} holds probabilities that are not numbers, so fine-tuning diverged. "
                "Lower finetune.learning_rate and run again."
            )
        return cls(corpus.documents, corpus.labels, probabilities)

    def split(self, name: Split) -> "ScoredPairs":
        chosen = np.array([document.split == name for document in self.documents], dtype=bool)
        documents = [document for document in self.documents if document.split == name]
        return ScoredPairs(documents, self.labels, self.probabilities[chosen[self.owners()]])

    def by_document(self) -> Iterator[tuple[Document, Probabilities]]:
        """Each document that has relations, with its rows."""
        start = 0
        for document in self.documents:
            if document.relations:
                yield document, self.probabilities[start : start + len(document.relations)]
                start += len(document.relations)

    def owners(self) -> NDArray[np.int64]:
        """For each row, the position of its document."""
        return np.repeat(np.arange(len(self.documents)), [len(document.relations) for document in self.documents])

    def gold(self) -> NDArray[np.int64]:
        """For each row, the index of its annotated label."""
        return gold_indices(self.documents, self.labels)
