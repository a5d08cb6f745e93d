"""Recognising the texts that a model trained or was tuned on, from hashes alone."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Self

from gdllm_core.documents import Document
from gdllm_core.storage import read_json, write_json

SEEN_TEXTS = "seen.json"

PASSAGE_BYTES = 48
ONE_PASSAGE_IN = 32
# Two texts are copies if they share this many sampled passages, and this much of the shorter text's.
LEAST_SHARED, LEAST_SHARE = 5, 0.8
# Boilerplate is in every text, so comparing with all that share a passage would be quadratic.
CANDIDATES = 100


class SeenTexts:
    """Corpora give one text other ids, spacing, punctuation and headers, so it is known by a sample of its passages."""

    def __init__(self, samples: Mapping[str, frozenset[str]]) -> None:
        self._samples = samples  # by the fingerprint of the whole text
        self._holders: dict[str, list[frozenset[str]]] = {}
        for sample in samples.values():
            for passage in sample:
                self._holders.setdefault(passage, []).append(sample)

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Self:
        """Those of a corpus's documents that training reads."""
        return cls({d.fingerprint(): _sample(d.letters()) for d in documents if d.relations and d.split != "test"})

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls({text: frozenset(sample.split()) for text, sample in read_json(path)["texts"].items()})

    def save(self, path: Path) -> None:
        write_json(path, {"texts": {text: " ".join(sorted(sample)) for text, sample in sorted(self._samples.items())}})

    def __contains__(self, document: Document) -> bool:
        if document.fingerprint() in self._samples:
            return True
        sample = _sample(document.letters())
        rarest_first = sorted((self._holders.get(passage, []) for passage in sorted(sample)), key=len)
        return any(
            len(sample & other) >= max(LEAST_SHARED, LEAST_SHARE * min(len(sample), len(other)))
            for other in set(islice(chain.from_iterable(rarest_first), CANDIDATES + len(sample)))
        )


def _sample(letters: bytes) -> frozenset[str]:
    """Whether a passage is taken depends on its content alone, so copies take the same ones wherever they begin."""
    passages = (letters[start : start + PASSAGE_BYTES] for start in range(len(letters) - PASSAGE_BYTES + 1))
    taken = (passage for passage in passages if zlib.crc32(passage) % ONE_PASSAGE_IN == 0)
    return frozenset(hashlib.blake2b(passage, digest_size=6).hexdigest() for passage in taken)
