"""A corpus from its name or its path."""

from collections.abc import Callable
from pathlib import Path

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.jsonl import read_jsonl
from gdllm_core.corpora.matres import load_matres
from gdllm_core.corpora.sample import load_sample
from gdllm_core.corpora.splits import assign_splits
from gdllm_core.corpora.tbdense import load_tbdense
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet

NAMED: dict[str, Callable[[], Corpus]] = {"sample": load_sample, "tbdense": load_tbdense, "matres": load_matres}


def load_corpus(name_or_path: str) -> Corpus:
    if name_or_path in NAMED:
        return NAMED[name_or_path]()
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        raise InputError(f"'{name_or_path}' is neither a JSONL file nor a known corpus ({', '.join(NAMED)}).")
    documents, skipped = read_jsonl(path)
    if not documents:
        raise InputError(f"{path}: the file holds no documents.")
    documents, notes = assign_splits(documents)
    labels = LabelSet.of(r.label for document in documents for r in document.relations if r.label)
    return Corpus(path.stem, labels, tuple(documents), tuple(skipped), tuple(notes))
