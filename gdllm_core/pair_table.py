"""The Parquet table with one row per pair: probabilities.parquet, and predictions.parquet with one more column."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gdllm_core.documents import Document
from gdllm_core.labels import LabelSet
from gdllm_core.storage import FORMAT_VERSION, check_version

Probabilities = NDArray[np.float32]  # [pairs, labels]
Indices = NDArray[np.int64]  # [pairs], into a label set

# In place of an index, for a pair that no label fits.
NO_ANSWER = -1
CHUNK_PAIRS = 1024


def schema(labels: LabelSet) -> pa.Schema:
    columns = [(name, pa.string()) for name in ("doc_id", "source", "target", "split")]
    columns += [("distance", pa.int32()), ("gold", pa.string())]
    columns += [(f"p_{name}", pa.float32()) for name in labels.names]
    return pa.schema(columns, metadata={"format_version": str(FORMAT_VERSION)})


def build_table(documents: Sequence[Document], labels: LabelSet, probabilities: Probabilities) -> pa.Table:
    """One row per relation, in the order of the documents and of their relations."""
    rows = [(document, relation) for document in documents for relation in document.relations]
    columns = [
        [document.id for document, _ in rows],
        [relation.source for _, relation in rows],
        [relation.target for _, relation in rows],
        [document.split for document, _ in rows],
        [distance for document in documents for distance in document.distances()],
        [relation.label for _, relation in rows],
        *probabilities.T,
    ]
    return pa.table(columns, schema=schema(labels))


def read_table(path: Path) -> pa.Table:
    table = pq.ParquetFile(path).read()
    check_version(int(table.schema.metadata[b"format_version"]), path)
    return table


def probabilities_of(table: pa.Table, labels: LabelSet) -> Probabilities:
    return np.stack([table[f"p_{name}"].to_numpy() for name in labels.names], axis=1)


def gold_indices(documents: Sequence[Document], labels: LabelSet) -> Indices:
    """For each row, the index of its annotated label."""
    index: dict[str | None, int] = {name: i for i, name in enumerate(labels.names)}
    return np.array([index[r.label] for document in documents for r in document.relations], dtype=np.int64)


def label_names(answers: Indices, labels: LabelSet) -> list[str | None]:
    return [None if answer == NO_ANSWER else labels.names[answer] for answer in answers.tolist()]


def in_chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Whole documents, until they have `CHUNK_PAIRS` rows."""
    chunk: list[Document] = []
    pairs = 0
    for document in documents:
        chunk.append(document)
        pairs += len(document.relations)
        if pairs >= CHUNK_PAIRS:
            yield chunk
            chunk, pairs = [], 0
    if pairs:
        yield chunk
