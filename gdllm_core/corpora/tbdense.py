"""TB-Dense: the event-event pairs of 36 TimeBank documents, in the standard split."""

from dataclasses import replace
from pathlib import Path

from gdllm_core.corpora import tempeval3
from gdllm_core.corpora.corpus import Corpus, Skipped
from gdllm_core.corpora.downloads import Source, locate, pinned_checksums
from gdllm_core.corpora.timeml import read_timeml
from gdllm_core.documents import Document, Relation, Split
from gdllm_core.labels import LabelSet

CREDIT = "Labelled by Cassidy, McDowell, Chambers and Bethard (2014)."
CODES = {"b": "BEFORE", "a": "AFTER", "i": "INCLUDES", "ii": "IS_INCLUDED", "s": "SIMULTANEOUS", "v": "VAGUE"}

_DOCUMENTS: dict[Split, str] = {
    "train": """
        ABC19980108.1830.0711 ABC19980114.1830.0611 ABC19980120.1830.0957 ABC19980304.1830.1636 AP900815-0044
        AP900816-0139 APW19980213.1310 APW19980213.1320 APW19980213.1380 APW19980219.0476 APW19980227.0468
        APW19980227.0476 CNN19980222.1130.0084 CNN19980227.2130.0067 NYT19980206.0460 NYT19980206.0466
        PRI19980121.2000.2591 PRI19980205.2000.1890 PRI19980205.2000.1998 PRI19980213.2000.0313 ea980120.1830.0071
        ea980120.1830.0456
    """,
    "dev": """
        APW19980227.0487 CNN19980223.1130.0960 NYT19980212.0019 PRI19980216.2000.0170 ed980111.1130.0089
    """,
    "test": """
        APW19980227.0489 APW19980227.0494 APW19980308.0201 APW19980418.0210 CNN19980126.1600.1104
        CNN19980213.2130.0155 NYT19980402.0453 PRI19980115.2000.0186 PRI19980306.2000.1675
    """,
}
SPLIT_OF = {name: split for split, names in _DOCUMENTS.items() for name in names.split()}


def read_texts(name: str, links: Source, credit: str) -> tuple[Path, dict[str, Document], list[Skipped]]:
    """The folder that holds `links`, TB-Dense's documents without their relations, and what those skipped."""
    texts = tempeval3.source("TimeBank", SPLIT_OF)
    root = locate(name, [links, texts], f"{credit} {tempeval3.TERMS}")
    files = {name: read_timeml(root / texts.folder / f"{name}.tml") for name in SPLIT_OF}
    documents = {name: replace(file.document, split=SPLIT_OF[name]) for name, file in files.items()}
    return root / links.folder, documents, [item for file in files.values() for item in file.skipped]


def load_tbdense() -> Corpus:
    commit = "2d826899876ff46c4523875537e9c64f483995ec"
    links = Source("tbdense", "paramitamirza/CATENA", commit, "data/", pinned_checksums("tbdense"))
    folder, texts, skipped = read_texts("tbdense", links, CREDIT)
    known = {(name, event.id) for name, text in texts.items() for event in text.events}
    relations: dict[str, list[Relation]] = {name: [] for name in texts}
    path = folder / "TimebankDense.T3.txt"
    for line, (name, source, target, code) in tempeval3.rows(path, 4):
        if source.startswith("t") or target.startswith("t"):
            skipped.append(Skipped(path.name, line, f"link to a time: {source} and {target}"))
        elif code in CODES and {(name, source), (name, target)} <= known:
            relations[name].append(Relation(source, target, CODES[code]))
        else:
            raise tempeval3.damaged(path, line, "unknown document, event or label")

    documents = tuple(replace(text, relations=tuple(relations[name])) for name, text in texts.items())
    return Corpus("tbdense", LabelSet.of(CODES.values()), documents, tuple(skipped), (CREDIT,))
