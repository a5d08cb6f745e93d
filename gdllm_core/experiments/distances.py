"""Micro-F1 by distance, for several systems or variants side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from matplotlib.axes import Axes

from gdllm_core.evaluation.metrics import LAST_BUCKET, distance_buckets
from gdllm_core.experiments.charts import curves
from gdllm_core.experiments.estimates import Answers, Estimate, Scores
from gdllm_core.experiments.tables import Cell


@dataclass(frozen=True, slots=True)
class ByDistance:
    pairs: dict[str, int]  # of each bucket that has any
    scores: dict[str, list[Estimate]]

    @classmethod
    def of(cls, systems: Mapping[str, Answers]) -> Self:
        distances = next(iter(systems.values())).distances
        every = list(distance_buckets(distances).items())
        near, far, parts = every[:LAST_BUCKET], every[LAST_BUCKET], every[LAST_BUCKET + 1 :]
        # The last bucket is split only where it would hide most of the pairs.
        shown = [*near, *parts] if parts and far[1].mean() > 0.5 else [*near, far]
        buckets = {name: inside for name, inside in shown if inside.any()}
        return cls(
            {name: int(inside.sum()) for name, inside in buckets.items()},
            {name: [Scores(own, inside).micro_f1 for inside in buckets.values()] for name, own in systems.items()},
        )

    def rows(self, group: Mapping[str, str], column: str) -> list[dict[str, Cell]]:
        cells: dict[str, Sequence[Cell]] = {**self.scores, "pairs": list(self.pairs.values())}
        return [{**group, column: name, **dict(zip(self.pairs, row, strict=True))} for name, row in cells.items()]


def paint_distances(axes: Axes, found: ByDistance) -> None:
    curves(axes, [f"{name}\n({pairs:,})" for name, pairs in found.pairs.items()], found.scores, "Micro-F1")
    axes.set_xlabel("Events between the two (test pairs)")
