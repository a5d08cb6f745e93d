"""The TempEval-3 documents, whose events TB-Dense and MATRES relate, and the tables that relate them."""

from collections.abc import Collection, Iterator
from pathlib import Path

from gdllm_core.corpora.downloads import Source, pinned_checksums
from gdllm_core.errors import InputError

TERMS = (
    "The news text is not licensed for redistribution (TimeBank is LDC2006T08): check that your use is allowed, "
    "and do not pass it on. Its events are by Pustejovsky and colleagues, and UzZaman and colleagues (2013)."
)

_PATHS = {
    "TimeBank": "Training/TBAQ-cleaned/TimeBank",
    "AQUAINT": "Training/TBAQ-cleaned/AQUAINT",
    "platinum": "Evaluation/te3-platinum",
}


def source(part: str, documents: Collection[str] | None = None) -> Source:
    """One part of TempEval-3, or just the named documents of it."""
    folder = f"tempeval3/{part}"
    checksums = pinned_checksums(folder)
    return Source(
        folder,
        "qiangning/StructTempRel-EMNLP17",
        "d6518a5a79d940d749c95ee5b72830714b132238",
        f"data/TempEval3/{_PATHS[part]}/",
        checksums if documents is None else {f"{name}.tml": checksums[f"{name}.tml"] for name in documents},
    )


def rows(path: Path, columns: int) -> Iterator[tuple[int, list[str]]]:
    """The line number and fields of each row of a tab-separated file."""
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if fields := line.split():
            if len(fields) != columns:
                raise damaged(path, number, f"expected {columns} columns and found {len(fields)}")
            yield number, fields


def damaged(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}. Replace the file with the published one.")
