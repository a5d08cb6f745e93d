"""Other corpora to learn from, without any text on which the target corpus is scored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from gdllm_core.corpora.catalog import read_corpus
from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.timeml_links import load_timeml_links
from gdllm_core.documents import Document
from gdllm_core.errors import InputError

# Any run of 2 * PASSAGE - 1 letters that two texts share holds a whole passage.
PASSAGE = 40
# Fewer pairs are not worth a stage of their own.
LEAST_PRETRAINING_PAIRS = 1_000


class HeldOut:
    """Errs on the safe side: a text counts as held out if it shares just one passage with a dev or test text."""

    def __init__(self, target: Corpus) -> None:
        texts = [document.letters() for document in target.documents if document.split != "train"]
        self._passages = {text[i : i + PASSAGE] for text in texts for i in range(0, len(text) - PASSAGE + 1, PASSAGE)}
        self._passages |= {text for text in texts if 0 < len(text) < PASSAGE}
        self._lengths = set(map(len, self._passages))

    def __contains__(self, document: Document) -> bool:
        text = document.letters()
        return any(text[i : i + n] in self._passages for n in self._lengths for i in range(len(text) - n + 1))


@dataclass(frozen=True, slots=True)
class Auxiliary:
    earlier: list[Corpus]  # learnt first, on their own: texts that the target does not have
    alongside: list[Corpus]  # learnt with the target, mostly from the same reading of its training texts
    notes: list[str]

    @classmethod
    def gather(cls, names: Sequence[str], target: Corpus) -> Self:
        """Of each corpus, only what it does not keep for dev or test is read."""
        if not (names := [name for name in dict.fromkeys(names) if name != target.name]):
            return cls([], [], [])
        held_out, usable, accounts = HeldOut(target), list[Corpus](), []
        for name in names:
            parts = [_learnable(part) for part in (load_timeml_links() if name == "timeml" else [read_corpus(name)])]
            texts = {document.text: document for part in parts for document in part.documents}
            if not texts:
                raise InputError(
                    f"The auxiliary corpus {parts[0].name} has no training pair whose label has a known inverse."
                )
            kept = {text for text, document in texts.items() if document not in held_out}
            usable += (safe := _within(parts, kept))
            accounts.append(f"{parts[0].name} ({_pairs(safe):,} pairs; texts left out: {len(texts) - len(kept):,})")

        every = {document.text for part in usable for document in part.documents}
        others = every - {document.text for document in target.documents}
        others = others if _pairs(_within(usable, others)) >= LEAST_PRETRAINING_PAIRS else set()
        note = f"Also trained on {', '.join(accounts)}. Texts that share a passage with dev or test were left out."
        return cls(_within(usable, others), _within(usable, every - others), [note])


def _learnable(corpus: Corpus) -> Corpus:
    inverses = corpus.labels.inverse_names
    documents = (
        replace(d, split="train", relations=tuple(r for r in d.relations if inverses.get(r.label)))
        for d in corpus.documents
        if d.split in ("train", None)
    )
    labels = corpus.labels.only(name for name in corpus.labels.names if inverses[name])
    return Corpus(corpus.name, labels, tuple(document for document in documents if document.relations))


def _within(corpora: Iterable[Corpus], texts: set[str]) -> list[Corpus]:
    parts = (replace(c, documents=tuple(d for d in c.documents if d.text in texts)) for c in corpora)
    return [part for part in parts if part.documents]


def _pairs(corpora: Iterable[Corpus]) -> int:
    return sum(len(document.relations) for corpus in corpora for document in corpus.documents)
