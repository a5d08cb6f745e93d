"""A document whose pairs the language model has scored, and the Parquet file that holds such documents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gdllm_core.decoding.intervals import Pairs
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.pair_table import Probabilities
from gdllm_core.storage import FORMAT_VERSION, check_version

_EVENT = pa.struct([("id", pa.string()), ("start", pa.int32()), ("end", pa.int32()), ("type", pa.string())])
SCHEMA = pa.schema(
    {
        "doc_id": pa.string(),
        "events": pa.list_(_EVENT),
        "background": pa.list_(pa.string()),
        "pairs": pa.list_(pa.list_(pa.int32())),
        "probabilities": pa.list_(pa.float32()),
    },
    metadata={"format_version": str(FORMAT_VERSION)},
)


@dataclass(frozen=True, slots=True)
class Candidates:
    """In training, the graph counts the annotated events that no pair relates. `background` stands for those."""

    document: Document
    probabilities: Probabilities
    background: frozenset[str] = frozenset()  # events of the document that stay off its timeline
    asked: bool = False  # the user listed the pairs


def with_pairs(document: Document, pairs: Pairs) -> Document:
    events = document.events
    return replace(document, relations=tuple(Relation(events[i].id, events[j].id) for i, j in pairs.tolist()))


def candidates_table(found: Sequence[Candidates]) -> pa.Table:
    columns = [
        [each.document.id for each in found],
        [[(e.id, e.start, e.end, e.type) for e in each.document.events] for each in found],
        [sorted(each.background) for each in found],
        [each.document.pairs() for each in found],
        [each.probabilities.ravel() for each in found],
    ]
    return pa.table(columns, schema=SCHEMA)


def read_candidates(path: Path, documents: Mapping[str, Document], labels: int) -> Iterator[Candidates]:
    """The file holds no text, which comes from `documents`."""
    file = pq.ParquetFile(path)
    check_version(int(file.schema_arrow.metadata[b"format_version"]), path)
    for batch in file.iter_batches(64):
        for row in batch.to_pylist():
            document = replace(documents[row["doc_id"]], events=tuple(Event(**event) for event in row["events"]))
            probabilities = np.array(row["probabilities"], dtype=np.float32).reshape(-1, labels)
            yield Candidates(with_pairs(document, np.array(row["pairs"])), probabilities, frozenset(row["background"]))
