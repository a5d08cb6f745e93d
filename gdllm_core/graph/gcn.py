"""The graph convolutional network that the paper compares its attention with."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn.functional import leaky_relu
from torch_geometric.nn import GCNConv

from gdllm_core.graph.event_graph import EventGraph
from gdllm_core.graph.gat import SLOPE
from gdllm_core.graph.pair_classifier import PairClassifier
from gdllm_core.graph.settings import GraphSettings


class Gcn(nn.Module):
    """`Gat`'s sizes and classifier, with neighbours weighted by degree. Only the classifier sees probabilities."""

    def __init__(self, node_features: int, labels: int, settings: GraphSettings) -> None:
        super().__init__()
        sizes = [node_features, *[settings.heads * settings.width] * (settings.layers - 1), settings.width]
        self.layers = nn.ModuleList(GCNConv(inputs, outputs) for inputs, outputs in pairwise(sizes))
        self.classifier = PairClassifier(settings.width, labels)

    def forward(self, graph: EventGraph) -> Tensor:
        """Logits [pairs, labels]."""
        events = graph.nodes
        for layer in self.layers:
            events = leaky_relu(layer(events, graph.edges), SLOPE)
        logits: Tensor = self.classifier(events, graph)
        return logits
