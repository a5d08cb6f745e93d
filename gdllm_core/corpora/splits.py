"""Giving a split to documents that have none."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from gdllm_core.documents import Document, Split

HELD_OUT_SHARE = 0.15


def assign_splits(documents: Sequence[Document]) -> tuple[list[Document], list[str]]:
    """The documents, each with a split, and notes on what was decided.

    Documents without a split are training documents. A missing dev set is cut from those, and so is a test set when
    no document names a split. The cut depends on the texts alone, so it is the same for every seed and file order.
    """
    named = {document.split for document in documents} - {None}
    wanted: list[Split] = ["test", "dev"] if not named else [] if "dev" in named else ["dev"]
    taken = {document.text: document.split for document in documents if document.split}
    pool = {d.text for d in documents if d.relations and taken.get(d.text, "train") == "train"}
    texts = sorted(pool, key=lambda text: hashlib.sha256(text.encode()).digest())
    size = max(1, round(HELD_OUT_SHARE * len(texts)))

    moved: dict[str, Split] = {}
    notes = []
    for split in reversed(wanted):
        if len(texts) > size:
            moved |= dict.fromkeys(texts[:size], split)
            texts = texts[size:]
            notes.append(f"There was no {split} split, so {size} of {len(pool)} texts were set aside for it.")

    def split_of(document: Document) -> Split:
        if document.split in ("dev", "test"):
            return document.split
        return moved.get(document.text) or document.split or taken.get(document.text, "train")

    return [replace(document, split=split_of(document)) for document in documents], notes
