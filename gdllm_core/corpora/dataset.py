"""The preprocess stage's output: a corpus stored with its test labels apart, so that only evaluation sees them."""

from dataclasses import replace
from pathlib import Path

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.jsonl import read_jsonl, write_jsonl
from gdllm_core.documents import SPLITS, Document, Relation
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet
from gdllm_core.storage import read_json, write_json


def write_dataset(corpus: Corpus, inputs: Path, answers: Path) -> None:
    """Fill `inputs` with all that training may see, and `answers` with the test labels and the corpus's description."""
    _check_trainable(corpus)
    write_json(inputs / "labels.json", {"labels": corpus.labels.names})
    write_jsonl(map(_withhold_test_labels, corpus.documents), inputs / "documents.jsonl")
    gold = {document.id: [relation.label for relation in document.relations] for document in corpus.split("test")}
    write_json(answers / "answers.json", {"name": corpus.name, "notes": corpus.notes, "test": gold})


def read_dataset(inputs: Path, answers: Path | None = None) -> Corpus:
    """The stored corpus. Without `answers` it has no name, and its test relations have no labels."""
    labels = LabelSet(tuple(read_json(inputs / "labels.json")["labels"]))
    documents, _ = read_jsonl(inputs / "documents.jsonl")
    if answers is None:
        return Corpus("", labels, tuple(documents))
    stored = read_json(answers / "answers.json")
    labelled = tuple(_relabel(d, stored["test"][d.id]) if d.split == "test" else d for d in documents)
    return Corpus(stored["name"], labels, labelled, notes=tuple(stored["notes"]))


def _check_trainable(corpus: Corpus) -> None:
    for document in corpus.documents:
        if any(relation.label is None for relation in document.relations):
            raise InputError(f"{corpus.name}: a relation of document '{document.id}' has no label.")
    for split in SPLITS:
        if not any(document.relations for document in corpus.split(split)):
            raise InputError(
                f'{corpus.name}: the {split} split has no labelled pairs. Set "split": "{split}" on some documents, '
                "or give at least three labelled documents and no splits."
            )
    if len({relation.label for document in corpus.split("train") for relation in document.relations}) < 2:
        raise InputError(f"{corpus.name}: every training pair has the same label, so there is nothing to learn.")


def _withhold_test_labels(document: Document) -> Document:
    return _relabel(document, [None] * len(document.relations)) if document.split == "test" else document


def _relabel(document: Document, labels: list[str | None]) -> Document:
    relations = (Relation(r.source, r.target, label) for r, label in zip(document.relations, labels, strict=True))
    return replace(document, relations=tuple(relations))
