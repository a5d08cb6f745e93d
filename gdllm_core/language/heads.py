"""Classifiers over the vectors read for each pair."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from gdllm_core.language.windows import NEAR

WIDTH = 256
# Gaps of more sentences all look alike.
FARTHEST = 64


class PairHead(nn.Module):
    """Two layers on [a, b, a·b] and the gap in sentences. vectors: [P, 2, hidden], gaps: [P] -> [P, labels]"""

    def __init__(self, hidden: int, labels: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, WIDTH))
        self.mix = nn.Linear(3 * WIDTH, WIDTH)
        self.gap = nn.Embedding(2 * (NEAR + 1), WIDTH)
        self.score = nn.Linear(WIDTH, labels)
        nn.init.normal_(self.gap.weight, std=0.2)
        # Zero, so that a model which has met no far pair takes one for the farthest that it has met.
        self.far = nn.ParameterList([torch.zeros(WIDTH)])

    def forward(self, vectors: Tensor, gaps: Tensor) -> Tensor:
        a, b = self.project(vectors).unbind(1)
        sentences, backwards = gaps // 2, gaps % 2
        doublings = (sentences.clamp(NEAR, FARTHEST) / NEAR).log2()
        gap = self.gap(2 * sentences.clamp(max=NEAR) + backwards) + doublings[:, None] * self.far[0]
        logits: Tensor = self.score(gelu(self.mix(torch.cat([a, b, a * b], dim=1)) + gap))
        return logits


class SequenceHead(nn.Module):
    """The head of Transformers' decoder classifiers. vectors: [P, 1, hidden] -> [P, labels]"""

    def __init__(self, hidden: int, labels: int) -> None:
        super().__init__()
        self.score = nn.Linear(hidden, labels, bias=False)
        # A decoder's last vectors are large, so the usual initial weights would start from confident noise.
        nn.init.normal_(self.score.weight, std=1e-3)

    def forward(self, vectors: Tensor, gaps: Tensor) -> Tensor:
        logits: Tensor = self.score(vectors[:, 0])
        return logits
