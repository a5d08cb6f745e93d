"""What a GATConv computes on complete graphs, as matrix products.

Message passing builds several [edges, heads, width] tensors, and a complete graph has events² edges.
"""

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu
from torch_geometric.nn import GATConv

from gdllm_core.graph.event_graph import EventGraph


def attend_to_all(layer: GATConv, events: Tensor, graph: EventGraph) -> Tensor:
    """Equal to `layer(events, graph.edges, graph.edge_probabilities)` for a graph that has `complete_sizes`."""
    sizes, heads = list(graph.complete_sizes), (layer.heads, layer.out_channels)
    messages = layer.lin(events).unflatten(1, heads).transpose(0, 1)  # [heads, events, width]
    receiver, sender, edge = (part.transpose(0, 1) for part in (layer.att_dst, layer.att_src, layer.att_edge))
    label_scores = (edge @ layer.lin_edge.weight.unflatten(0, heads)).squeeze(1)  # [heads, labels]

    outputs = []
    for h, p in zip(
        messages.split(sizes, 1), graph.edge_probabilities.split([n * (n - 1) for n in sizes]), strict=True
    ):
        n = h.shape[1]
        z = (label_scores @ _with_diagonal(p, n).T).view(-1, n, n) + h @ receiver.mT + sender @ h.mT  # [heads, i, j]
        no_self_loops = torch.full((n,), -torch.inf).diag()
        outputs.append((leaky_relu(z, layer.negative_slope) + no_self_loops).softmax(dim=2) @ h)
    return torch.cat(outputs, dim=1).transpose(0, 1).flatten(1)


def _with_diagonal(edges: Tensor, n: int) -> Tensor:
    """[n * (n - 1), labels] -> [n * n, labels]. In row order, n edges lie between two cells of the diagonal."""
    grid = edges.new_zeros(n * n, edges.shape[1])
    grid[1:].view(n - 1, n + 1, -1)[:, :-1] = edges.view(n - 1, n, -1)
    return grid
