"""The paper's classifier over two refined events and their pair's probabilities."""

import torch
from torch import Tensor, nn

from gdllm_core.graph.event_graph import EventGraph

# softmax(TRUST * p) ranks the labels as p does, and gives a certain answer of the language model about 97%.
TRUST = 5.0


class PairClassifier(nn.Module):
    """s = W [h_i ‖ p_ij ‖ h_j] + b (equation 6), starting from the language model's answers."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width + labels + width, labels)
        with torch.no_grad():
            self.linear.weight.mul_(0.01)  # not zero, which would leave the layers below without a first gradient
            self.linear.weight[:, width : width + labels] = TRUST * torch.eye(labels)
            self.linear.bias.zero_()

    def forward(self, events: Tensor, graph: EventGraph) -> Tensor:
        """[events, width] -> logits [pairs, labels]"""
        sources, targets = (events.index_select(0, side) for side in graph.pairs)
        logits: Tensor = self.linear(torch.cat([sources, graph.pair_probabilities, targets], dim=1))
        return logits
