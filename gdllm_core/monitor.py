"""How long-running work reports to whoever started it."""

from collections.abc import Mapping
from pathlib import Path


class Monitor:
    """Ignores everything. Subclass it to draw progress bars, log curves or store checkpoints."""

    def progress(self, activity: str, done: int, total: int) -> None:
        """`done` of `total` steps of `activity` have finished."""

    def metrics(self, step: int, values: Mapping[str, float]) -> None:
        """One point on each of the named curves."""

    def checkpoint(self, file: Path) -> None:
        """`file` holds all that is needed to resume. It is valid until this call returns."""
