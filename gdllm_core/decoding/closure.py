"""What a document's relations imply, which of them are redundant, and which contradict the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gdllm_core.decoding.intervals import Pairs
from gdllm_core.decoding.order import compatible, implies
from gdllm_core.decoding.windows import windows


@dataclass(frozen=True, slots=True)
class Closure:
    """The relations are taken in turn, the nearest pairs first. Each field has one entry per pair."""

    contradictory: NDArray[np.bool_]  # cannot hold with those taken before it, and so is set aside
    reduced: NDArray[np.bool_]  # says something that those taken before it do not imply
    known: list[str]  # the meaning that all relations together imply for the pair, but for those set aside

    @classmethod
    def of(cls, pairs: Pairs, meanings: Sequence[str | None], spans: NDArray[np.float64] | None = None) -> Self:
        """A pair without a meaning adds nothing, and so only asks what is known.

        Nearness is that in the text, unless `spans` gives each pair's own.
        """
        contradictory, reduced = np.zeros((2, len(pairs)), dtype=bool)
        passed = []
        for window in windows(pairs):
            first, last = np.sort(pairs[window.rows], axis=1).T
            turns = np.lexsort((first, last - first, *([] if spans is None else [spans[window.rows]])))
            for row, (source, target) in zip(window.rows[turns].tolist(), window.pairs[turns].tolist(), strict=True):
                if (meaning := meanings[row]) and not implies(so_far := window.order.known(source, target), meaning):
                    reduced[row] = True
                    if compatible(so_far, meaning):
                        window.order.add(source, target, meaning)
                    else:
                        contradictory[row] = True
            passed.append(window)

        # A chain may run through later windows and come back.
        for later, earlier in pairwise(reversed(passed)):
            earlier.order.learn(later.order, later.inherited)
        known = [""] * len(pairs)
        for window in passed:
            for row, (source, target) in zip(window.rows.tolist(), window.pairs.tolist(), strict=True):
                known[row] = window.order.known(source, target)
        return cls(contradictory, reduced, known)
