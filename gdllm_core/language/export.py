"""The export stage: every pair's probabilities, streamed to Parquet."""

from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from accelerate import Accelerator
from accelerate.utils import gather_object

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.language.processes import run_on_devices
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.settings import HardwareSettings
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import build_table, in_chunks, schema


def export_probabilities(
    corpus: Corpus, language: Path, hardware: HardwareSettings, out: Path, monitor: Monitor
) -> None:
    """Score all splits with the scorer saved in `language`, and write the pair table to the file `out`."""
    out.parent.mkdir(parents=True, exist_ok=True)
    run_on_devices(partial(_export, corpus, language, hardware, out), hardware.processes, monitor)


def _export(
    corpus: Corpus, language: Path, hardware: HardwareSettings, out: Path, accelerator: Accelerator, monitor: Monitor
) -> None:
    scorer = Scorer.load(language, hardware, accelerator.device)
    chunks = list(in_chunks(corpus.documents))
    writer = pq.ParquetWriter(out, schema(corpus.labels)) if accelerator.is_main_process else None
    for first in range(0, len(chunks), accelerator.num_processes):
        monitor.progress("Scoring pairs", first, len(chunks))
        turn = chunks[first : first + accelerator.num_processes]
        mine = [scorer.score(turn[accelerator.process_index])] if accelerator.process_index < len(turn) else []
        for documents, probabilities in zip(turn, gather_object(mine), strict=True):
            if writer:
                writer.write_table(build_table(documents, corpus.labels, probabilities))
    if writer:
        writer.close()
    monitor.progress("Scoring pairs", len(chunks), len(chunks))
