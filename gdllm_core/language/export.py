"""The export stage: every pair's probabilities, the event tagger, and what the two make of the held-out texts."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from accelerate import Accelerator
from accelerate.utils import gather_object

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Document
from gdllm_core.events.candidates import SCHEMA, candidates_table
from gdllm_core.events.finder import find
from gdllm_core.events.training import train_tagger
from gdllm_core.language.processes import run_on_devices
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.settings import HardwareSettings
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import build_table, in_chunks, schema


def export_probabilities(
    corpus: Corpus, language: Path, hardware: HardwareSettings, out: Path, monitor: Monitor, events: bool = False
) -> None:
    """Score all splits with the scorer saved in `language`, and write the pair table to the file `out`.

    With `events`, also write beside it the tagger in events/, and its reading of dev and test in found.parquet.
    """
    out.parent.mkdir(parents=True, exist_ok=True)
    run_on_devices(partial(_export, corpus, language, hardware, out, events), hardware.processes, monitor)


def _export(
    corpus: Corpus,
    language: Path,
    hardware: HardwareSettings,
    out: Path,
    events: bool,
    accelerator: Accelerator,
    monitor: Monitor,
) -> None:
    def stream(
        activity: str,
        documents: Iterable[Document],
        work: Callable[[list[Document]], pa.Table],
        path: Path,
        columns: pa.Schema,
    ) -> None:
        """The processes take a chunk each, and the first writes their tables in order."""
        chunks, processes = list(in_chunks(documents)), accelerator.num_processes
        with ExitStack() as files:
            writer = files.enter_context(pq.ParquetWriter(path, columns)) if accelerator.is_main_process else None
            for first in range(0, len(chunks), processes):
                monitor.progress(activity, first, len(chunks))
                mine = [work(chunk) for chunk in chunks[first + accelerator.process_index :][:1]]
                for table in gather_object(mine):
                    if writer:
                        writer.write_table(table)
        monitor.progress(activity, len(chunks), len(chunks))

    def score(chunk: list[Document]) -> pa.Table:
        return build_table(chunk, corpus.labels, scorer.score(chunk))

    def read(chunk: list[Document]) -> pa.Table:
        return candidates_table(find(chunk, scorer, tagger, Monitor()))

    scorer = Scorer.load(language, hardware, accelerator.device)
    stream("Scoring pairs", corpus.documents, score, out, schema(corpus.labels))
    if events:
        tagger = train_tagger(corpus, scorer, monitor)  # Every process trains the same one.
        if accelerator.is_main_process:
            tagger.save(out.with_name("events"))
        tagger.to(scorer.device)
        held_out = (document for document in corpus.documents if document.split != "train" and document.relations)
        stream("Reading dev and test as raw text", held_out, read, out.with_name("found.parquet"), SCHEMA)
