import numpy as np
import pytest

from gdllm_core.graph.event_graph import BATCH_EDGES, MAX_TYPES, GraphBuilder, event_types
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.labels import INVERSES, LabelSet
from tests.core.graph.synthetic import LABELS, document


def edges_of(events, pairs, rows, labels=LABELS, **settings):
    """{(i, j): p_ij}"""
    builder = GraphBuilder(labels, [], GraphSettings(**settings).resolved())
    graph = builder.build(document([None] * events, [(i, j, None) for i, j in pairs]), np.float32(rows))
    edges = {(i, j): p for (j, i), p in zip(graph.edges.T.tolist(), graph.edge_probabilities.numpy(), strict=True)}
    assert len(edges) == graph.edges.shape[1]
    return edges


@pytest.mark.parametrize(
    ("names", "forward", "backward"),
    [
        (LABELS.names, [0.4, 0.3, 0.2, 0.1], [0.3, 0.4, 0.2, 0.1]),
        (("INCLUDES", "IS_INCLUDED"), [0.9, 0.1], [0.1, 0.9]),
        (("BEFORE", "VAGUE"), [0.8, 0.2], [0.4, 0.6]),
        (("CAUSES", "PREVENTS"), [1, 0], [0.5, 0.5]),
    ],
)
def test_the_reverse_edge_carries_the_inverse_labels(names, forward, backward):
    edges = edges_of(2, [(0, 1)], [forward], LabelSet(names))
    assert edges[0, 1] == pytest.approx(forward)
    assert edges[1, 0] == pytest.approx(backward)


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({}, 2),
        ({"edges": "all"}, 12),
        ({"kind": "paper"}, 12),
        ({"kind": "gcn"}, 12),
        ({"kind": "paper", "edges": "scored"}, 2),
        ({"edges": "all", "long_document_events": 4}, 12),
        ({"edges": "all", "long_document_events": 3}, 2),
    ],
)
def test_which_edges_exist(settings, count):
    assert len(edges_of(4, [(0, 2)], [[1, 0, 0, 0]], **settings)) == count


def test_a_very_long_document_keeps_its_scored_edges_only():
    assert edges_of(20_000, [(0, 19_999)], [[1, 0, 0, 0]], kind="paper").keys() == {(0, 19_999), (19_999, 0)}


@pytest.mark.parametrize("seed", range(10))
def test_every_edge_is_a_distribution_and_scored_pairs_keep_their_own(seed):
    random = np.random.default_rng(seed)
    labels = LabelSet.of(random.choice([*INVERSES, "OTHER"], random.integers(2, 6), replace=False))
    pairs = [tuple(random.choice(5, 2, replace=False)) for _ in range(8)]
    rows = random.dirichlet(np.ones(len(labels)), len(pairs))
    for (i, j), p in edges_of(5, pairs, rows, labels, edges="all").items():
        assert i != j and p.sum() == pytest.approx(1, abs=1e-5)
        if (i, j) in pairs:
            assert p == pytest.approx(rows[pairs.index((i, j))])
        elif (j, i) not in pairs:
            assert p == pytest.approx(1 / len(labels))


def test_a_missing_or_unseen_type_sets_no_feature():
    builder = GraphBuilder(LABELS, ["STATE"], GraphSettings())
    graph = builder.build(document(["STATE", None, "NEW"], []), np.zeros((0, 4), np.float32))
    assert graph.nodes[:, 2:].tolist() == [[1], [0], [0]]


def test_only_the_commonest_types_are_kept():
    types = event_types([document([None, None, *map(str, range(500)), "common", "common"], [])])
    assert len(types) == MAX_TYPES and "common" in types


def test_batches_of_dense_documents_stay_small():
    builder = GraphBuilder(LABELS, [], GraphSettings(edges="all"))
    documents = [(document([None] * 200, [(0, 1, None)]), np.float32([[1, 0, 0, 0]]))] * 7
    sizes = [batch.edges.shape[1] for batch in builder.batches(documents, pairs=1000)]
    assert sum(sizes) == 7 * 200 * 199
    assert max(sizes) < BATCH_EDGES + 200 * 199
