"""Graph attention in which relations are the messages."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from gdllm_core.graph.paths import Paths

# Keeps a label that the language model rules out within reach.
FLOOR = 1e-3
# One prior holds all weights, so these scales set how freely each kind of input is used.
OWN, PATHS, DISTANCE, ATTENTION = 1 / 3, 3.0, 1 / 2, 5.0
ITERATIONS = 30


class PathAttention(nn.Module):
    """With l = log p_ij, and k over the paths i→k→j and one empty path:

        m_ij = Σ_k softmax_k(p_ik · A p_kj) p_ik ⊗ p_kj
        s_ij = (1 + t) l + W [l ‖ m_ij ‖ mean p_i· ‖ mean p_·j ‖ log distance]

    The part of W that reads m_ij is a learned composition table. At zero weights it answers as the language model.
    """

    centre: Tensor

    def __init__(self, labels: int) -> None:
        super().__init__()
        features = labels + labels**2 + 2 * labels + 1
        self.attention = nn.Parameter(torch.zeros(labels, labels))
        self.trust = nn.Parameter(torch.zeros(()))
        self.correction = nn.Parameter(torch.zeros(features, labels))
        # Inputs are centred and there is no bias, so that the label shares of a few documents are not learned.
        self.register_buffer("centre", torch.zeros(features))

    def forward(self, paths: Paths) -> Tensor:
        """Logits [pairs, labels]."""
        return (1 + self.trust) * _logits(paths.own) + (self._features(paths) - self.centre) @ self.correction

    def fit(self, paths: Paths, gold: Tensor, prior: float) -> None:
        """The likeliest weights under a Gaussian prior of this precision."""
        if not len(gold):
            return
        self.centre = self._features(paths).detach().mean(0)
        optimizer = torch.optim.LBFGS(
            self.parameters(), max_iter=ITERATIONS, tolerance_change=1e-6, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimizer.zero_grad()
            size = sum(weight.square().sum() for weight in self.parameters())
            value = cross_entropy(self(paths), gold) + prior / 2 * size / len(gold)
            value.backward()
            return value.detach()

        optimizer.step(loss)

    def _features(self, paths: Paths) -> Tensor:
        scores = ATTENTION * (paths.first @ self.attention * paths.second).sum(2)  # [pairs, paths]
        shares = pad(scores.masked_fill(~paths.present, -torch.inf), (0, 1)).softmax(1)[:, :-1]
        message = (paths.first * shares[..., None]).mT @ paths.second  # [pairs, labels, labels]
        parts = [OWN * _logits(paths.own), PATHS * message.flatten(1), paths.ends, DISTANCE * paths.distance]
        return torch.cat(parts, dim=1)


def _logits(probabilities: Tensor) -> Tensor:
    logits = (probabilities + FLOOR).log()
    return logits - logits.mean(1, keepdim=True)
