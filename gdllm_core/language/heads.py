"""Classifiers over the vectors read for each pair."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from gdllm_core.labels import LabelSet
from gdllm_core.language.encodings import TO_DATE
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
        self.auxiliary: AuxiliaryScore | None = None

    def forward(self, vectors: Tensor, gaps: Tensor) -> Tensor:
        a, b = self.project(vectors).unbind(1)
        # The document's date is no token, so zeros stand for it.
        a, b = a * (gaps != TO_DATE ^ 1)[:, None], b * (gaps != TO_DATE)[:, None]
        sentences, backwards = (gaps // 2).clamp(min=0), gaps % 2
        doublings = (sentences.clamp(NEAR, FARTHEST) / NEAR).log2()
        gap = self.gap(2 * sentences.clamp(max=NEAR) + backwards) + doublings[:, None] * self.far[0]
        features = gelu(self.mix(torch.cat([a, b, a * b], dim=1)) + gap)
        logits: Tensor = self.score(features)
        return logits if self.auxiliary is None else torch.cat([logits, self.auxiliary(features, logits)], dim=1)


class AuxiliaryScore(nn.Module):
    """The logits of other corpora's labels: that of the model's own label of the same name, plus a correction."""

    namesakes: Tensor  # [own labels, other labels]

    def __init__(self, own: LabelSet, others: Sequence[LabelSet]) -> None:
        super().__init__()
        names = [name for labels in others for name in labels.names]
        self.correct = nn.Linear(WIDTH, len(names))
        namesakes = torch.tensor([[float(name == ours) for name in names] for ours in own.names])
        self.register_buffer("namesakes", namesakes, persistent=False)

    def forward(self, features: Tensor, own_logits: Tensor) -> Tensor:
        logits: Tensor = own_logits @ self.namesakes + self.correct(features)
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
