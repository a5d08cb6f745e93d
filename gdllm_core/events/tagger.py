"""The event tagger: a small network on one of the tuned language model's middle layers."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from torch import Tensor, nn

from gdllm_core.events.reach import Reach
from gdllm_core.graph.networks import load_weights, save_weights
from gdllm_core.storage import read_json, write_json

# A word is in no event, begins one that its corpus would relate, begins another one, or continues one.
OUTSIDE, RELATED, BACKGROUND, INSIDE = range(TAGS := 4)
WIDTH = 256
LONGEST_EVENT = 8  # words


class Tagged(NamedTuple):
    first: int  # word
    last: int
    related: bool
    type: str | None


class Tagger(nn.Module):
    """A word's vector [words, hidden] -> logits [words, TAGS + types]"""

    def __init__(self, hidden: int, layer: int, types: Sequence[str], reach: Reach, threshold: float = 0.5) -> None:
        super().__init__()
        self.layer, self.types, self.reach, self.threshold = layer, tuple(types), reach, threshold
        self.standardise = nn.BatchNorm1d(hidden, affine=False, momentum=None)
        self.layers = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(hidden, WIDTH), nn.GELU(), nn.Linear(WIDTH, TAGS + len(types))
        )
        self.eval()

    def forward(self, vectors: Tensor) -> Tensor:
        logits: Tensor = self.layers(self.standardise(vectors))
        return logits

    def tag(self, vectors: Tensor) -> Iterator[Tagged]:
        """The events among consecutive words."""
        logits = self(vectors).cpu()
        chances, types = logits[:, :TAGS].softmax(dim=1).numpy(), logits[:, TAGS:].numpy()
        related, inside = chances[:, RELATED] >= self.threshold, chances.argmax(axis=1) == INSIDE
        begins = related | (chances[:, RELATED] + chances[:, BACKGROUND] >= 0.5)
        continues = np.append(inside & ~begins, False)
        for first in np.flatnonzero(begins).tolist():
            last = first
            while continues[last + 1] and last + 1 - first < LONGEST_EVENT:
                last += 1
            yield Tagged(first, last, bool(related[first]), self.types[types[first].argmax()] if self.types else None)

    def save(self, folder: Path) -> None:
        shape = {"hidden": self.standardise.num_features, "layer": self.layer, "types": self.types}
        write_json(folder / "tagger.json", {**shape, "threshold": self.threshold, "reach": asdict(self.reach)})
        save_weights(self, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_json(folder / "tagger.json")
        tagger = cls(reach=Reach(**stored.pop("reach")), **stored)
        load_weights(tagger, folder)
        return tagger
