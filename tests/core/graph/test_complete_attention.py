import pytest
import torch

from gdllm_core.graph.complete_attention import attend_to_all
from gdllm_core.graph.model import GraphModel
from gdllm_core.graph.settings import GraphSettings
from tests.core.graph.synthetic import LABELS, noisy_pairs


@pytest.mark.parametrize("seed", range(4))
def test_outputs_and_gradients_equal_message_passing(seed):
    model = GraphModel(LABELS, ["T0", "T1"], GraphSettings(kind="paper", heads=1 + seed, width=3), seed)
    (graph,) = model.graphs(noisy_pairs(seed=seed))
    layer = model.network.layers[0]
    fast, reference = (
        attend_to_all(layer, graph.nodes, graph),
        layer(graph.nodes, graph.edges, graph.edge_probabilities),
    )
    torch.testing.assert_close(fast, reference)
    gradients = [torch.autograd.grad(out.square().mean(), list(layer.parameters())) for out in (fast, reference)]
    torch.testing.assert_close(*gradients)
