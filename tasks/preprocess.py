"""Corpus → the documents that training may see, and the test labels apart."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gdllm_core.corpora.auxiliary import Auxiliary
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.dataset import write_corpora, write_dataset
from gdllm_core.storage import write_json
from gdllm_tasks.artifacts import digest_of_value
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage

log = logging.getLogger(__name__)

MOST_SKIPPED = 10_000


class Preprocess(Stage):
    name = "preprocess"

    @cached_property
    def corpus(self) -> Corpus:
        return load_corpus(self.settings.corpus, self.settings)

    @cached_property
    def auxiliary(self) -> Auxiliary:
        return Auxiliary.gather(self.settings.auxiliary, self.corpus)

    @cached_property
    def content(self) -> str:
        # Piece by piece, since a large corpus's `repr` takes hundreds of megabytes.
        pieces = (replace(self.corpus, documents=(), skipped=self.corpus.skipped[:MOST_SKIPPED]), self.corpus.causes())
        return digest_of_value([digest_of_value(piece) for piece in (*pieces, self.auxiliary, *self.corpus.documents)])

    def parameters(self) -> Mapping[str, Any]:
        return {"content": self.content}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        for note in (*self.corpus.account(), *self.auxiliary.notes):
            log.info("%s", note)
        write_dataset(self.corpus, out / "dataset", out / "answers")
        write_corpora(self.auxiliary.earlier, out / "earlier")
        write_corpora(self.auxiliary.alongside, out / "alongside")
        if self.auxiliary.notes:
            write_json(out / "auxiliary.json", {"notes": self.auxiliary.notes})
        dev = sorted(self.corpus.split("dev"), key=lambda document: document.id)
        write_json(out / "corpus.json", {**self.corpus.summary(MOST_SKIPPED), "dev_digest": digest_of_value(dev)})
