"""A prompted model's probabilities as two tables of predictions: its own, and Zero-GDLLM's."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.pair_table import build_table, probabilities_of, read_table
from gdllm_core.zero_shot.fixed_graph import refine


def write_predictions(corpus: Corpus, probabilities: Path, out: Path) -> None:
    """`probabilities` holds the test pairs. Where no label is likelier than the rest, `predicted` is null."""
    labels = corpus.labels
    pairs = ScoredPairs(corpus.split("test"), labels, probabilities_of(read_table(probabilities), labels))
    refined = np.concatenate([refine(document, own, labels) for document, own in pairs.by_document()])
    for name, scores in {"prompted": pairs.probabilities, "refined": refined}.items():
        predicted = pa.array(np.array(labels.names)[scores.argmax(axis=1)], mask=np.ptp(scores, axis=1) == 0)
        table = build_table(pairs.documents, labels, scores).append_column("predicted", predicted)
        pq.write_table(table, out / f"{name}.parquet")
