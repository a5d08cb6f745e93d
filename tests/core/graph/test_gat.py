import numpy as np
import pytest
import torch

from gdllm_core.graph.model import GraphModel
from gdllm_core.graph.settings import GraphSettings
from tests.core.graph.synthetic import LABELS, document


def leaky_relu(x):
    return np.where(x > 0, x, 0.2 * x)


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def attention_heads(weights, layer, h, p):
    """Equations 2 to 5, one node and one head at a time. `p` maps each edge (i, j) to p_ij."""
    names = ("lin.weight", "lin_edge.weight", "att_dst", "att_src", "att_edge")
    w, u, *parts = (weights[f"layers.{layer}.{name}"] for name in names)
    w, u, a = np.split(w, 8), np.split(u, 8), np.concatenate(parts, axis=-1)[0]
    out = np.zeros((len(h), 8, len(w[0])))
    for i, k in np.ndindex(len(h), 8):
        neighbours = [j for j in range(len(h)) if (i, j) in p]
        z = np.array([a[k] @ np.concatenate([w[k] @ h[i], w[k] @ h[j], u[k] @ p[i, j]]) for j in neighbours])
        alpha = softmax(leaky_relu(z))
        out[i, k] = leaky_relu(sum(share * w[k] @ h[j] for share, j in zip(alpha, neighbours, strict=True)))
    return out


@pytest.mark.parametrize("edges", ["all", "scored"])
def test_the_network_computes_the_papers_equations(edges):
    random = np.random.default_rng(0)
    pairs = [(0, 1), (0, 2), (1, 2), (3, 1)]
    scores = random.dirichlet(np.ones(4), len(pairs)).astype(np.float32)
    model = GraphModel(LABELS, ["A", "B"], GraphSettings(kind="paper", edges=edges, width=3))
    weights = {name: random.normal(0, 0.7, value.shape) for name, value in model.network.state_dict().items()}
    model.network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    graph = model.builder.build(document(["A", "B", None, "A"], [(i, j, None) for i, j in pairs]), scores)

    p = {(i, j): np.full(4, 0.25) for i, j in np.ndindex(4, 4) if i != j and edges == "all"}
    for (i, j), row in zip(pairs, scores, strict=True):
        p[i, j], p[j, i] = row, row[[1, 0, 2, 3]]
    h0 = np.array([[0, 1, 1, 0], [1 / 3, 1 / 2, 0, 1], [2 / 3, 1 / 3, 0, 0], [1, 1 / 4, 1, 0]])
    h1 = attention_heads(weights, 0, h0, p).reshape(4, -1)
    h2 = attention_heads(weights, 1, h1, p).mean(axis=1)
    w, b = weights["classifier.linear.weight"], weights["classifier.linear.bias"]
    expected = np.array([softmax(w @ np.concatenate([h2[i], p[i, j], h2[j]]) + b) for i, j in pairs])

    np.testing.assert_allclose(model.score([graph]), expected, atol=1e-5)
    gold = [0, 3, 1, 2]
    loss = torch.nn.functional.cross_entropy(model.network(graph), torch.tensor(gold), reduction="sum")
    assert loss.item() == pytest.approx(-(np.eye(4)[gold] * np.log(expected)).sum(), rel=1e-5)
