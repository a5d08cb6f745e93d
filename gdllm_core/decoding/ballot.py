"""One choice for each two events, however often and whichever way round their pair was asked."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gdllm_core.decoding.intervals import Pairs
from gdllm_core.labels import LabelSet, mirrored
from gdllm_core.pair_table import NO_ANSWER, Indices

# Makes an option lose the tie with the label that stands in for it.
RELUCTANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Ballot:
    """An option says how the earlier event in the text relates to the later one, and so answers every row on the two.

    The options are the labels, the reverse of each label that has no inverse, and saying nothing. Where an option has
    no label in a row's direction, the row's likeliest label that claims nothing stands in, or else NO_ANSWER.
    """

    pairs: Pairs  # distinct, each in text order
    meanings: list[str | None]  # [options]
    scores: NDArray[np.float64]  # [pairs, options]; one NO_ANSWER outweighs all other scores together
    _pair_of_row: NDArray[np.int64]
    _answers: NDArray[np.int64]  # [rows, options]

    @classmethod
    def of(cls, rows: Pairs, weights: NDArray[np.float64], labels: LabelSet) -> Self:
        """`weights` is [rows, labels], between 0 and 1."""
        inverses = [NO_ANSWER if inverse is None else inverse for inverse in labels.inverses]
        one_way = [label for label, inverse in enumerate(inverses) if inverse == NO_ANSWER]
        forwards = [*range(len(labels)), *[NO_ANSWER] * len(one_way), NO_ANSWER]
        backwards = [*inverses, *one_way, NO_ANSWER]
        meanings = [
            *labels.meanings,
            *(mirrored(labels.meanings[label]) for label in one_way),
            None,
        ]
        answers = np.where(rows[:, :1] <= rows[:, 1:], forwards, backwards)

        # NO_ANSWER is -1, so it indexes the last column.
        weights = np.append(weights, np.full((len(rows), 1), -len(rows) - 1), axis=1)
        silent = np.array([i for i, m in enumerate(labels.meanings) if not m and i in (*one_way, labels.vague)] + [-1])
        missing = answers == NO_ANSWER
        answers = np.where(missing, silent[weights[:, silent].argmax(axis=1), None], answers)
        votes = np.take_along_axis(weights, answers, axis=1) - RELUCTANCE * missing * [1 + bool(m) for m in meanings]

        ordered = np.sort(rows, axis=1)
        _, firsts, pair_of_row = np.unique(ordered @ [1 << 32, 1], return_index=True, return_inverse=True)
        scores = np.stack([np.bincount(pair_of_row, column) for column in votes.T], axis=1, dtype=np.float64)
        return cls(ordered[firsts], meanings, scores, pair_of_row, answers)

    def answers(self, chosen: Indices) -> Indices:
        """From each pair's option to each row's label."""
        return self._answers[np.arange(len(self._answers)), chosen[self._pair_of_row]]
