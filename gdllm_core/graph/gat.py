"""The paper's graph attention network."""

from torch import Tensor, nn
from torch.nn.functional import leaky_relu
from torch_geometric.nn import GATConv

from gdllm_core.graph.complete_attention import attend_to_all
from gdllm_core.graph.event_graph import EventGraph
from gdllm_core.graph.pair_classifier import PairClassifier
from gdllm_core.graph.settings import GraphSettings

SLOPE = 0.2


class Gat(nn.Module):
    """Equations 2 to 6. For head k of each layer, with j over the neighbours of i:

        z_ij = a_k · [W_k h_i ‖ W_k h_j ‖ U_k p_ij]
        h_ik = LeakyReLU(Σ_j softmax_j(LeakyReLU(z_ij)) W_k h_j)

    Heads are concatenated between layers and averaged after the last.
    """

    def __init__(self, node_features: int, labels: int, settings: GraphSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        inputs = [node_features] + [settings.heads * settings.width] * (settings.layers - 1)
        # The equations have neither GATConv's self loops nor its bias.
        self.layers = nn.ModuleList(
            GATConv(
                size,
                settings.width,
                self.heads,
                negative_slope=SLOPE,
                edge_dim=labels,
                add_self_loops=False,
                bias=False,
            )
            for size in inputs
        )
        self.classifier = PairClassifier(settings.width, labels)

    def forward(self, graph: EventGraph) -> Tensor:
        """Logits [pairs, labels]."""
        events = graph.nodes
        for layer in self.layers:
            if graph.complete_sizes:
                events = attend_to_all(layer, events, graph)
            else:
                events = layer(events, graph.edges, graph.edge_probabilities)
            events = leaky_relu(events, SLOPE)  # [events, heads * width]
        logits: Tensor = self.classifier(events.unflatten(1, (self.heads, -1)).mean(dim=1), graph)
        return logits
