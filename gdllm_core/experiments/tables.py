"""A table of results, as text cells, CSV and LaTeX."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from gdllm_core.evaluation.report import percent
from gdllm_core.experiments.estimates import Estimate

Cell = Estimate | str | int | float | None

LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "\n": " ",
    "±": r"$\pm$",
}


@dataclass(frozen=True, slots=True)
class Table:
    """Rows that agree in their first `grouped` columns stand together. Estimates are written in percent."""

    name: str
    caption: str
    rows: list[dict[str, Cell]]
    grouped: int = 1
    intervals: Sequence[str] = ()  # the columns whose 95% interval is shown; the CSV has them all
    decimals: dict[str, int] = field(default_factory=dict)  # for columns of plain numbers; 1 unless listed

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    def without(self, *columns: str) -> "Table":
        return replace(self, rows=[{name: row[name] for name in row if name not in columns} for row in self.rows])

    def header(self) -> list[str]:
        return [name for column in self.columns for name in (column, "95% interval")[: 1 + (column in self.intervals)]]

    def cells(self) -> list[list[str]]:
        return [[text for column in self.columns for text in self._texts(column, row.get(column))] for row in self.rows]

    def groups(self) -> dict[str, list[list[str]]]:
        groups: dict[str, list[list[str]]] = {}
        for row in self.cells():
            groups.setdefault(" · ".join(row[: self.grouped]), []).append(row[self.grouped :])
        return groups

    def csv(self) -> str:
        records = [dict(item for column, cell in row.items() for item in _fields(column, cell)) for row in self.rows]
        names = list(dict.fromkeys(name for record in records for name in record))
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerows(map(_inert, row) for row in (names, *(map(record.get, names) for record in records)))
        return text.getvalue()

    def latex(self) -> str:
        """A booktabs table."""

        def escape(text: str) -> str:
            return text.translate(str.maketrans(LATEX))

        def line(row: Sequence[str]) -> str:
            return " & ".join(map(escape, row)) + r" \\"

        header = self.header()[self.grouped :]
        lines = [r"\begin{table*}", r"\centering\small", rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"]
        lines += [r"\toprule", line(header)]
        for title, rows in self.groups().items():
            lines += [r"\midrule", rf"\multicolumn{{{len(header)}}}{{l}}{{\textbf{{{escape(title)}}}}} \\"]
            lines += map(line, rows)
        lines += [r"\bottomrule", r"\end{tabular}", rf"\caption{{{escape(self.caption)}}}", r"\end{table*}"]
        return "\n".join(lines) + "\n"

    def _texts(self, column: str, cell: Cell) -> Iterator[str]:
        if isinstance(cell, Estimate):
            yield percent(cell.mean) + ("" if cell.deviation is None else f" ± {percent(cell.deviation)}")
        elif isinstance(cell, float):
            yield f"{cell:,.{self.decimals.get(column, 1)}f}"
        else:
            yield f"{cell:,}" if isinstance(cell, int) else cell or "-"
        if column in self.intervals:
            yield " to ".join(map(percent, cell.interval)) if isinstance(cell, Estimate) else "-"


def _fields(column: str, cell: Cell) -> Iterator[tuple[str, object]]:
    if isinstance(cell, Estimate):
        for suffix, value in zip(
            ("", " sd", " low", " high"), (cell.mean, cell.deviation, *cell.interval), strict=True
        ):
            yield column + suffix, None if value is None else round(100 * value, 3)
    else:
        yield column, round(cell, 4) if isinstance(cell, float) else cell


def _inert(value: object) -> object:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
