"""TDDiscourse: pairs from all over TB-Dense's documents, labelled by people (TDDMan) or inferred (TDDAuto)."""

from dataclasses import replace

from gdllm_core.corpora import tempeval3
from gdllm_core.corpora.corpus import Corpus, Skipped
from gdllm_core.corpora.downloads import Source, locate, pinned_checksums
from gdllm_core.corpora.tbdense import CODES, SPLIT_OF
from gdllm_core.corpora.timeml import read_timeml
from gdllm_core.documents import SPLITS, Relation
from gdllm_core.labels import LabelSet

CREDIT = "Labelled by Naik and colleagues (2019)."
LABELS = {code: label for code, label in CODES.items() if code != "v"}


def load_tddman() -> Corpus:
    return _load("TDDMan")


def load_tddauto() -> Corpus:
    return _load("TDDAuto")


def _load(part: str) -> Corpus:
    folder, commit = f"tddiscourse/{part}", "f593085388ccff29e752f45f48a5dd618a6d0fbd"
    links = Source(folder, "aakanksha19/TDDiscourse", commit, f"{part}/", pinned_checksums(folder))
    texts = tempeval3.source("TimeBank", SPLIT_OF)
    root = locate(part.lower(), [links, texts], f"{CREDIT} {tempeval3.TERMS}")

    files = {name: read_timeml(root / texts.folder / f"{name}.tml") for name in SPLIT_OF}
    known = {(name, event.id) for name, file in files.items() for event in file.document.events}
    skipped = [item for file in files.values() for item in file.skipped]
    relations: dict[str, dict[frozenset[str], Relation]] = {name: {} for name in files}
    for split in SPLITS:
        path = root / folder / f"{part}{split.title()}.tsv"
        for line, (name, source, target, code) in tempeval3.rows(path, 4):
            if code not in LABELS or SPLIT_OF.get(name) != split:
                raise tempeval3.damaged(path, line, "unknown document or label")
            pair = frozenset((source, target))
            if missing := [event for event in (source, target) if (name, event) not in known]:
                skipped.append(Skipped(path.name, line, f"unknown event: {missing[0]} of {name}"))
            elif pair in relations[name]:
                skipped.append(Skipped(path.name, line, f"repeated pair: {source} and {target} of {name}"))
            else:
                relations[name][pair] = Relation(source, target, LABELS[code])

    documents = tuple(
        replace(file.document, relations=tuple(relations[name].values()), split=SPLIT_OF[name])
        for name, file in files.items()
    )
    return Corpus(part.lower(), LabelSet.of(LABELS.values()), documents, tuple(skipped), (CREDIT,))
