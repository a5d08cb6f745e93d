"""The preprocess stage's output: a corpus stored with its test labels apart, so that only evaluation sees them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.stored import read_written, write_jsonl
from gdllm_core.corpora.trainable import obstacle
from gdllm_core.documents import Document, Relation
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet
from gdllm_core.storage import read_json, write_json


def write_dataset(corpus: Corpus, inputs: Path, answers: Path) -> None:
    """Fill `inputs` with all that training may see, and `answers` with the test labels and the corpus's description."""
    if cause := obstacle(corpus):
        raise InputError(f"{corpus.name}: {cause}")
    _write_inputs(corpus, inputs)
    gold = {document.id: [relation.label for relation in document.relations] for document in corpus.split("test")}
    write_json(answers / "answers.json", {"name": corpus.name, "notes": corpus.account(), "test": gold})


def read_dataset(inputs: Path, answers: Path | None = None) -> Corpus:
    """The stored corpus. Without `answers` it has no name, and its test relations have no labels."""
    labels = LabelSet.load(read_json(inputs / "labels.json"))
    documents = read_written(inputs / "documents.jsonl")
    if answers is None:
        return Corpus("", labels, tuple(documents))
    stored = read_json(answers / "answers.json")
    labelled = tuple(_relabel(d, stored["test"][d.id]) if d.split == "test" else d for d in documents)
    return Corpus(stored["name"], labels, labelled, notes=tuple(stored["notes"]))


def write_corpora(corpora: Sequence[Corpus], folder: Path) -> None:
    """For none, no folder is made."""
    for number, corpus in enumerate(corpora):
        _write_inputs(corpus, folder / f"{number:04}")


def read_corpora(folder: Path | None) -> list[Corpus]:
    return [read_dataset(part) for part in sorted(folder.iterdir())] if folder else []


def _write_inputs(corpus: Corpus, folder: Path) -> None:
    write_json(folder / "labels.json", corpus.labels.dump())
    write_jsonl(map(_withhold_test_labels, corpus.documents), folder / "documents.jsonl")


def _withhold_test_labels(document: Document) -> Document:
    return _relabel(document, [None] * len(document.relations)) if document.split == "test" else document


def _relabel(document: Document, labels: list[str | None]) -> Document:
    relations = (Relation(r.source, r.target, label) for r, label in zip(document.relations, labels, strict=True))
    return replace(document, relations=tuple(relations))
