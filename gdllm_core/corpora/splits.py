"""Giving a split to documents that have none."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gdllm_core.corpora.settings import SplitSettings
from gdllm_core.documents import SPLITS, Document, Split

LISTED = 5


def assign_splits(
    documents: Sequence[Document], origins: Sequence[str | None], settings: SplitSettings
) -> tuple[list[Document], list[str]]:
    """The documents, each with a split, and notes on what was decided.

    Documents without a split are training documents, and a missing dev or test set is cut from those. Copies of a
    text stay together, as do documents with the same origin. The cut does not depend on the order of the documents.
    """
    fingerprints = [document.fingerprint() for document in documents]
    families = _families(fingerprints, origins)
    named = {document.split for document in documents}
    held: dict[str, Split] = {
        f: d.split for f, d in zip(families, documents, strict=True) if d.split and d.split != "train"
    }

    salt = f"{settings.seed}:" if settings.seed else ""
    rank: dict[str, bytes] = {}
    for family, document in zip(families, documents, strict=True):
        if document.relations and family not in held:
            digest = hashlib.sha256((salt + document.text).encode()).digest()
            rank[family] = min(digest, rank.get(family, digest))
    pool = sorted(rank, key=rank.__getitem__)
    size = max(1, round(settings.share * len(pool)))

    notes = _shared_texts(documents, fingerprints)
    if None in named and len(named) > 1:
        count = Counter(document.split for document in documents)[None]
        notes.append(f"Documents that name no split count as training documents: {count:,} of {len(documents):,}.")
    cut: dict[str, Split] = {}
    for split in SPLITS[1:]:
        if split not in named and len(pool) > size:
            cut |= dict.fromkeys(pool[:size], split)
            pool = pool[size:]
            notes.append(
                f"There was no {split} split, so {size:,} of {len(rank):,} training texts were set aside for it."
            )
    splits = (cut.get(f) or d.split or held.get(f, "train") for f, d in zip(families, documents, strict=True))
    return [replace(document, split=split) for document, split in zip(documents, splits, strict=True)], notes


def _families(fingerprints: Sequence[str], origins: Sequence[str | None]) -> list[str]:
    """For each document, a name that it shares with all that a chain of equal texts or origins joins it to."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while name in parent:
            parent[name] = parent.get(parent[name], parent[name])
            name = parent[name]
        return name

    for fingerprint, origin in zip(fingerprints, origins, strict=True):
        if origin and (own := root(fingerprint)) != (other := root(f"origin {origin}")):
            parent[own] = other
    return [root(fingerprint) for fingerprint in fingerprints]


def _shared_texts(documents: Sequence[Document], fingerprints: Sequence[str]) -> list[str]:
    copies: dict[str, dict[Split, str]] = {}
    for document, fingerprint in zip(documents, fingerprints, strict=True):
        if document.split:
            copies.setdefault(fingerprint, {}).setdefault(document.split, document.id)
    shared = [" = ".join(f"{name} ({split})" for split, name in ids.items()) for ids in copies.values() if len(ids) > 1]
    more = f"; and {len(shared) - LISTED:,} more" if len(shared) > LISTED else ""
    note = f"Identical texts are in more than one split, which inflates scores: {'; '.join(shared[:LISTED])}{more}."
    return [note] if shared else []
