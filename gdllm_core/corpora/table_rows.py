"""The rows of a CSV, TSV or Parquet file, and which of its columns hold the text, the label, the id and the split."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from gdllm_core.corpora import limits
from gdllm_core.corpora.files import File
from gdllm_core.corpora.reading import Reading, numbered_lines
from gdllm_core.corpora.settings import Column
from gdllm_core.corpora.spelling import known_label
from gdllm_core.errors import InputError

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

MARKER = re.compile(r"\[(/?)EV([12])\]", re.IGNORECASE)
MARKUP = len("[EV1]  [/EV1][EV2]  [/EV2]")
DELIMITERS = (",", "\t", ";", "|")
HEAD_ROWS, HEAD_CHARACTERS = 50, 200_000  # from which the layout is told

# Best first, compared without case, spaces and punctuation.
HEADERS: dict[Column, str] = {
    "text": "text markedtext sentence context passage paragraph input",
    "label": "label labels goldlabel gold relation reltype relationtype relationlabel temporalrelation temprel rel "
    "tlink class answer output target y",
    "id": "docid documentid document doc docname documentname file filename id",
    "split": "split partition subset set datasplit",
}


@dataclass(frozen=True, slots=True)
class _Layout:
    header: Row | None
    columns: dict[Column, int]
    width: int


def read_rows(file: File, reading: Reading) -> Iterator[tuple[int, dict[Column, str]]]:
    """Each pair's line, and its cells by what they hold. A Parquet file's lines are its rows, counted from 1."""
    rows = _parquet(file) if file.suffix in (".parquet", ".pq") else _delimited(file, reading)
    head = list(islice(rows, HEAD_ROWS))
    marked = not reading.predicting or any(MARKER.search(cell) for _, cells in head for cell in cells)
    layout = (_layout if marked else _unmarked_layout)(head, file, reading.settings.files.columns)
    header_line, header = layout.header or (-1, [])
    if "label" not in layout.columns and not reading.predicting and reading.splits.of_file(file) != "test":
        raise InputError(
            f"{file.shown}: no column is named label{_among(header)}. Name it with files.columns.label=NAME."
        )
    needed = max(layout.columns.values())
    for line, cells in chain(head, rows):
        if line < header_line:
            reading.skip(file, line, f"row above the header: {cells[0][:40]!r}")
        elif cells == header:
            continue
        elif len(cells) <= needed or any(cell.strip() for cell in cells[layout.width :]):
            raise file.error(
                line,
                f"expected {layout.width} cells and found {len(cells)}. "
                "The row is cut short, or a text that holds the separator is not in quotes.",
            )
        else:
            found = {column: cells[index].strip() for column, index in layout.columns.items()}
            yield line, found if marked else found | {"text": cells[layout.columns["text"]]}


def _layout(head: Sequence[Row], file: File, named: Mapping[Column, str]) -> _Layout:
    first = next((i for i, (_, cells) in enumerate(head) if any(map(MARKER.search, cells))), None)
    if first is None:
        cause = "no row marks two events" if head else "the file is empty"
        raise InputError(
            f"{file.shown}: {cause}. Each needs a text like 'She [EV1] paid [/EV1] and [EV2] left [/EV2]'."
        )
    sample = head[first][1]
    header = max(reversed(head[:first]), key=lambda row: len(_named_columns(row[1], named)), default=None)
    holds_text = [bool(MARKER.search(cell)) for cell in sample]
    columns = _named_columns(header[1], named, holds_text) if header else {}
    for column in named.keys() - columns.keys() - {"split", "label"}:
        raise InputError(f"{file.shown}: no column is named {named[column]}{_among(header[1] if header else [])}.")
    if "text" not in named:
        marked = [i for i, holds in enumerate(holds_text) if holds]
        columns["text"] = (
            columns["text"] if columns.get("text") in marked else max(marked, key=lambda i: len(sample[i]))
        )
    if "label" not in columns and "label" not in named:
        free = [i for i, cell in enumerate(sample) if i not in columns.values() and cell.strip()]
        labels = [i for i in free if known_label(sample[i])] or (free if header is None else [])
        columns |= {"label": labels[0]} if len(labels) == 1 else {}
    return _Layout(header, columns, len(header[1] if header else sample))


def _unmarked_layout(head: Sequence[Row], file: File, named: Mapping[Column, str]) -> _Layout:
    for row in head:
        if "text" in (columns := _named_columns(row[1], named)):
            return _Layout(row, {name: columns[name] for name in columns if name in ("text", "id")}, len(row[1]))
    raise InputError(
        f"{file.shown}: no column is named {named.get('text', 'text')}{_among(head[0][1] if head else [])}. "
        "Name the one with the texts, as in files.columns.text=NAME."
    )


def _named_columns(
    cells: Sequence[str], named: Mapping[Column, str], holds_text: Sequence[bool] = ()
) -> dict[Column, int]:
    position = {_plain(cell): i for i, cell in reversed(list(enumerate(cells)))}
    columns = {}
    for column, usual in HEADERS.items():
        names = [_plain(named[column])] if column in named else usual.split()
        found = [position[name] for name in names if name in position]
        if found := [i for i in found if column == "text" or not any(holds_text[i : i + 1])]:
            columns[column] = found[0]
    return columns


def _plain(header: str) -> str:
    return re.sub(r"[\W_]", "", header).casefold()


def _among(header: Sequence[str]) -> str:
    return f" among {', '.join(cell[:40] for cell in header[:20])}" if header else ""


def _delimited(file: File, reading: Reading) -> Iterator[Row]:
    text = reading.text(file, limits.FILE_BYTES)
    csv.field_size_limit(limits.CHARACTERS.most + MARKUP)

    def fit(delimiter: str) -> tuple[int, bool, int]:
        head = list(islice(_split(text[:HEAD_CHARACTERS], file, delimiter=delimiter), HEAD_ROWS))
        named = max((len(_named_columns(cells, reading.settings.files.columns)) for _, cells in head), default=0)
        widths = {len(cells) for _, cells in head if any(map(MARKER.search, cells))}
        labels = sum(bool(known_label(cell)) for _, cells in head for cell in cells if len(cell) < 40)
        return named, len(widths) == 1 and widths != {1}, labels

    usual = "," if file.suffix == ".csv" else "\t"
    delimiter = max((usual, *DELIMITERS), key=fit)
    quoting: int = csv.QUOTE_MINIMAL
    if delimiter == "\t":
        # Spreadsheets quote a TSV's cells. Scripts mostly do not, and their texts may still begin with a quote.
        try:
            deque(_split(text, file, delimiter=delimiter, strict=True), maxlen=0)
        except InputError:
            quoting = csv.QUOTE_NONE
    return _split(text, file, delimiter=delimiter, quoting=quoting, strict=True)


def _split(text: str, file: File, **dialect: Any) -> Iterator[Row]:
    """The rows that are not blank."""
    reader = csv.reader((line for _, line in numbered_lines(text)), skipinitialspace=True, **dialect)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and not (line == 1 and cells[0].startswith("sep=")):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.CHARACTERS.error(f"{file.at(line)} (unless a quote is left open there)") from error
        cause = f"the row is cut short, or has a quote inside a quoted cell that is not doubled ({error})."
        raise file.error(line, cause) from error


def _parquet(file: File) -> Iterator[Row]:
    import pyarrow as pa  # Slow to import.
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file.path)
        limits.CORPUS_PAIRS.check(table.metadata.num_rows, file.shown)
        yield 0, table.schema_arrow.names
        rows = (row for batch in table.iter_batches(256) for row in zip(*batch.to_pydict().values(), strict=True))
        for number, row in enumerate(rows, 1):
            if any(cells := list(map(_cell, row))):
                yield number, cells
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.shown}: not a whole Parquet file: {error}") from error


def _cell(value: object) -> str:
    if isinstance(value, float):  # A column of whole numbers with gaps is stored as floats.
        return "" if value != value else f"{value:.15g}"
    return "" if value is None else str(value)
