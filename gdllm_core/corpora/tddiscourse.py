"""TDDiscourse: pairs from all over TB-Dense's documents, labelled by people (TDDMan) or inferred (TDDAuto)."""

from dataclasses import replace

from gdllm_core.corpora import tempeval3
from gdllm_core.corpora.corpus import Corpus, Skipped
from gdllm_core.corpora.downloads import Source, pinned_checksums
from gdllm_core.corpora.tbdense import CODES, SPLIT_OF, read_texts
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
    tables, texts, skipped = read_texts(part.lower(), links, CREDIT)
    known = {(name, event.id) for name, text in texts.items() for event in text.events}
    relations: dict[str, dict[frozenset[str], Relation]] = {name: {} for name in texts}
    for split in SPLITS:
        path = tables / f"{part}{split.title()}.tsv"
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

    documents = tuple(replace(text, relations=tuple(relations[name].values())) for name, text in texts.items())
    return Corpus(part.lower(), LabelSet.of(LABELS.values()), documents, tuple(skipped), (CREDIT,))
