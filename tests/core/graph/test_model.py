import numpy as np
import pytest
import torch

from gdllm_core.errors import InputError
from gdllm_core.graph.event_graph import event_types
from gdllm_core.graph.model import NETWORKS, GraphModel
from gdllm_core.graph.settings import GraphSettings
from tests.core.graph.synthetic import LABELS, noisy_pairs

PAIRS = noisy_pairs()
SHAPES = [
    {"edges": "all"},
    {"edges": "all", "long_document_events": 6},
    *({"edges": "scored", "layers": layers} for layers in (1, 2, 3)),
]


@pytest.fixture(params=[{"kind": kind, **shape} for kind in NETWORKS for shape in SHAPES], ids=str)
def model(request):
    return GraphModel(LABELS, event_types(PAIRS.documents), GraphSettings(**request.param), seed=1)


@pytest.fixture
def attentive(model):
    """A model whose answers depend on its node vectors, which an untrained one nearly ignores."""
    torch.nn.init.normal_(model.network.classifier.linear.weight, generator=torch.Generator().manual_seed(0))
    return model


def test_saved_then_loaded_gives_the_same_output(attentive, tmp_path):
    attentive.save(tmp_path)
    loaded = GraphModel.load(tmp_path, LABELS)
    np.testing.assert_array_equal(loaded.score(loaded.graphs(PAIRS)), attentive.score(attentive.graphs(PAIRS)))


def test_every_parameter_gets_a_gradient(model):
    (graph,) = model.graphs(PAIRS)
    torch.nn.functional.cross_entropy(model.network(graph), torch.from_numpy(PAIRS.gold())).backward()
    assert [name for name, value in model.network.named_parameters() if not value.grad.any()] == []


def test_batched_equals_one_at_a_time(attentive):
    singly = attentive.score(attentive.builder.build(*scored) for scored in PAIRS.by_document())
    np.testing.assert_allclose(attentive.score(attentive.graphs(PAIRS)), singly, atol=1e-5)


def test_an_untrained_model_answers_as_the_language_model_does(model):
    agreement = model.score(model.graphs(PAIRS)).argmax(axis=1) == PAIRS.probabilities.argmax(axis=1)
    assert agreement.mean() > 0.99


def test_damaged_weights_say_what_to_do(tmp_path):
    GraphModel(LABELS, [], GraphSettings()).save(tmp_path)
    (tmp_path / "network.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="Copy the whole model folder"):
        GraphModel.load(tmp_path, LABELS)
