"""Which pairs of events are scored when nobody has listed any: those as far apart as the training pairs were."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from gdllm_core.decoding.intervals import Pairs
from gdllm_core.pair_table import Indices

# However long the sentences, the pairs grow only as fast as the events.
MOST_EVENTS = 100


@dataclass(frozen=True, slots=True)
class Reach:
    """The defaults are the same and the next sentence, as in TB-Dense and MATRES."""

    nearest: int = 0  # sentences from one event to the other
    farthest: int = 1
    events: int = 20  # the most steps from one event to the other

    @classmethod
    def of(cls, documents: Iterable[tuple[Indices, Pairs]]) -> Self:
        """From the sentence of each event of a document, and its pairs. The rare pairs at the extremes do not count."""
        gaps, steps = [], []
        for sentences, pairs in documents:
            gaps.append(np.abs(np.diff(sentences[pairs])))
            steps.append(np.abs(np.diff(np.searchsorted(np.unique(pairs), pairs))))
        nearest, farthest = np.quantile(np.concatenate(gaps), [0.01, 0.95], method="nearest")
        events = np.quantile(np.concatenate(steps), 0.999, method="higher")
        # A model that met no pair across sentences would leave each sentence on a timeline of its own.
        return cls(int(nearest), max(int(farthest), 1), int(np.clip(events, cls().events, MOST_EVENTS)))

    def pairs(self, sentences: Indices) -> Pairs:
        """`sentences` holds each event's, in text order. So are the pairs."""
        sources, steps = np.indices((len(sentences), self.events)).reshape(2, -1)
        pairs = np.stack([sources, sources + steps + 1], axis=1)
        pairs = pairs[pairs[:, 1] < len(sentences)]
        gaps = np.diff(sentences[pairs])[:, 0]
        chosen: Pairs = pairs[(self.nearest <= gaps) & (gaps <= self.farthest)]
        return chosen
