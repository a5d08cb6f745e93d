"""Label sets, and what their labels become when a pair is read backwards."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

VAGUE = "VAGUE"

# Also the order in which labels are listed.
INVERSES = {
    "BEFORE": "AFTER",
    "AFTER": "BEFORE",
    "INCLUDES": "IS_INCLUDED",
    "IS_INCLUDED": "INCLUDES",
    "SIMULTANEOUS": "SIMULTANEOUS",
    "EQUAL": "EQUAL",
    VAGUE: VAGUE,
}


@dataclass(frozen=True, slots=True)
class LabelSet:
    """A corpus's labels, in the order of every probability vector."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, labels: Iterable[str]) -> Self:
        """The distinct labels: known ones in their usual order, then the rest alphabetically."""
        found = set(labels)
        return cls((*(name for name in INVERSES if name in found), *sorted(found - INVERSES.keys())))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def vague(self) -> int | None:
        """The index of the label that means "no relation", if there is one."""
        return self.names.index(VAGUE) if VAGUE in self.names else None

    @property
    def inverses(self) -> tuple[int | None, ...]:
        """For each label of (i, j), the index of the label of (j, i); None where the set has no such label."""
        index: dict[str | None, int] = {name: i for i, name in enumerate(self.names)}
        return tuple(index.get(INVERSES.get(name)) for name in self.names)
