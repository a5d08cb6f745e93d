"""The paper's scores, in tables that are kept apart from measurements."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from gdllm_core.experiments.findings import Findings
from gdllm_core.experiments.tables import Cell, Table

SCORES = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))
COLUMNS = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def reported(topic: str, first_column: str, caption: str, findings: Sequence[Findings]) -> Table:
    """It has no rows unless the experiment ran on one of the paper's corpora."""
    rows: list[dict[str, Cell]] = [
        {"Corpus": found.corpus, first_column: name, **{COLUMNS.get(key, key): value for key, value in scores.items()}}
        for found in findings
        for name, scores in SCORES[topic].get(found.corpus, {}).items()
    ]
    return Table(f"reported-{topic}", f"Reported in the paper, not measured here. {caption}", rows)
