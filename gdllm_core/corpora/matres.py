"""MATRES: the order of the start points of main-axis verbs in the TempEval-3 documents."""

from dataclasses import replace
from pathlib import Path

from gdllm_core.corpora import tempeval3
from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.downloads import Source, locate, pinned_checksums
from gdllm_core.corpora.timeml import TimeML, read_timeml
from gdllm_core.documents import Document, Relation, Split
from gdllm_core.labels import LabelSet

CREDIT = "Labelled by Ning, Wu, Roth and crowd workers (2018)."
LABELS = LabelSet.of(["BEFORE", "AFTER", "EQUAL", "VAGUE"])

# There is no official dev split. The last 21 AQUAINT documents give the sizes of Wen and Ji (2021).
DEV_DOCUMENTS = 21

# Four rows number an event 0 because it has no MAKEINSTANCE.
_WITHOUT_INSTANCE = {("WSJ910225-0066", "0"): "e369"}


def load_matres() -> Corpus:
    commit = "ccac302b546401a1e55f2bd6097913083b5cd8d6"
    links = Source("matres", "qiangning/MATRES", commit, "", pinned_checksums("matres"))
    texts = {part.lower(): tempeval3.source(part) for part in ("TimeBank", "AQUAINT", "platinum")}
    root = locate("matres", [links, *texts.values()], f"{CREDIT} {tempeval3.TERMS}")

    timebank, aquaint, platinum = (
        _read_part(root / links.folder / f"{part}.txt", root / source.folder) for part, source in texts.items()
    )
    splits: dict[Split, list[TimeML]] = {
        "train": timebank + aquaint[:-DEV_DOCUMENTS],
        "dev": aquaint[-DEV_DOCUMENTS:],
        "test": platinum,
    }
    documents = tuple(replace(file.document, split=split) for split, files in splits.items() for file in files)
    skipped = tuple(item for files in splits.values() for file in files for item in file.skipped)
    return Corpus("matres", LABELS, documents, skipped, (CREDIT,))


def _read_part(path: Path, texts: Path) -> list[TimeML]:
    by_document: dict[str, list[tuple[int, list[str]]]] = {}
    for line, (name, *fields) in tempeval3.rows(path, 6):
        by_document.setdefault(name, []).append((line, fields))
    files = []
    for name, rows in by_document.items():
        if not (texts / f"{name}.tml").is_file():
            raise tempeval3.damaged(path, rows[0][0], f"there is no document {name}")
        file = read_timeml(texts / f"{name}.tml")
        files.append(replace(file, document=_relate(file, rows, path)))
    return files


def _relate(file: TimeML, rows: list[tuple[int, list[str]]], path: Path) -> Document:
    document = file.document
    words = {event.id: document.text[event.start : event.end] for event in document.events}
    relations = []
    for line, (*verbs, first, second, label) in rows:
        source, target = (
            file.instances.get(f"ei{number}") or _WITHOUT_INSTANCE.get((document.id, number), "")
            for number in (first, second)
        )
        if [words.get(source), words.get(target)] != verbs or label not in LABELS.names:
            raise tempeval3.damaged(path, line, f"the row's verbs or label do not fit {document.id}")
        relations.append(Relation(source, target, label))
    return replace(document, relations=tuple(relations))
