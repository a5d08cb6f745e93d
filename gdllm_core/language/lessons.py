"""The training pairs of one corpus or several. A text that several have labelled is read once for them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document, Relation
from gdllm_core.labels import LabelSet
from gdllm_core.language.tokens import Indices
from gdllm_core.pair_table import gold_indices

AUXILIARY_WEIGHT = 0.5


@dataclass(frozen=True, slots=True)
class Lessons:
    """The model's outputs are its own labels, then each auxiliary corpus's. A pair competes within its corpus's."""

    documents: list[Document]
    gold: Tensor  # [pairs], an output
    owners: Tensor  # [outputs], 0 for the model's own and n for the nth auxiliary corpus's

    @classmethod
    def of(cls, documents: Sequence[Document], labels: LabelSet, auxiliary: Sequence[Corpus] = ()) -> Self:
        merged = list(documents)
        gold = [gold_indices([document], labels) for document in documents]
        places, owners = {document.text: i for i, document in enumerate(documents)}, [0] * len(labels)
        for number, corpus in enumerate(auxiliary, 1):
            for document in corpus.documents:
                if (place := places.setdefault(document.text, len(merged))) == len(merged):
                    merged.append(Document(document.id, document.text, ()))
                    gold.append(np.empty(0, dtype=np.int64))
                merged[place] = _joined(merged[place], document)
                gold[place] = np.append(gold[place], len(owners) + gold_indices([document], corpus.labels))
            owners += [number] * len(corpus.labels)
        return cls(merged, torch.from_numpy(np.concatenate(gold)), torch.tensor(owners))

    def weights(self, rows: Indices) -> Tensor:
        return torch.where(self.owners[self.gold[rows]] == 0, 1.0, AUXILIARY_WEIGHT)

    def loss(self, logits: Tensor, rows: Indices) -> Tensor:
        """logits: [rows, outputs] -> the weighted sum of their cross-entropies"""
        gold = self.gold[rows]
        foreign = self.owners != self.owners[gold, None]
        gold, foreign, weights = (part.to(logits.device) for part in (gold, foreign, self.weights(rows)))
        return cross_entropy(logits.masked_fill(foreign, -torch.inf), gold, reduction="none") @ weights


def _joined(document: Document, other: Document) -> Document:
    """With the other's events and pairs after its own. Each keeps apart its ids, which may mean different events."""
    prefix = f"auxiliary {len(document.events)}:"
    events = (replace(event, id=prefix + event.id) for event in other.events)
    relations = (Relation(prefix + r.source, prefix + r.target) for r in other.relations)
    return replace(document, events=(*document.events, *events), relations=(*document.relations, *relations))
