from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gdllm_core.documents import Relation
from gdllm_core.graph import paths as path_finding
from gdllm_core.graph import relational
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.event_graph import GraphBuilder
from gdllm_core.graph.paths import Paths, find_paths
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.graph.training import fit_refiner
from gdllm_core.monitor import Monitor
from tests.core.graph.synthetic import LABELS, document, run_stages


def timelines(splits=("train", "dev", "dev", "test", "dev", "test")):
    """Events in a hidden order, and a language model that is wrong on a random fifth of the pairs."""
    random, documents = np.random.default_rng(0), []
    for n, split in enumerate(splits):
        times = random.permutation(14 + n)
        pairs = [(i, j, "BEFORE" if times[i] < times[j] else "AFTER") for i, j in combinations(range(len(times)), 2)]
        documents.append(document([None] * len(times), pairs, f"d{n}", split))
    gold = np.array([LABELS.names.index(r.label) for d in documents for r in d.relations])
    answers = gold ^ (random.random(len(gold)) < 0.2)
    return ScoredPairs(documents, LABELS, (0.05 + 0.8 * np.eye(4)[answers]).astype(np.float32))


PAIRS = timelines()
TEST = PAIRS.split("test")
PRIOR = 1  # weak, since dev has only 400 pairs


def fit(pairs=PAIRS, **changes):
    return fit_refiner(pairs, GraphSettings(kind="relational", prior=PRIOR, **changes), 0, Monitor())


def refine(refiner, pairs):
    return refiner.refine(pairs.documents, pairs.probabilities)


def relabelled(pairs, label, only=None):
    def change(d):
        return replace(d, relations=tuple(replace(r, label=label) for r in d.relations))

    return replace(pairs, documents=[change(d) if only in (None, d.id) else d for d in pairs.documents])


def paths_of(events, pairs, probabilities, places):
    builder = GraphBuilder(LABELS, (), GraphSettings(edges="scored"))
    graph = builder.build(document([None] * events, [(i, j, None) for i, j in pairs]), probabilities)
    return Paths.join(list(find_paths(graph, places)))


@pytest.fixture(scope="module")
def refiner():
    return fit()[0]


def test_paths_correct_errors_that_the_pair_alone_cannot(refiner):
    def accuracy(refiner):
        return refiner.rule.score(refine(refiner, TEST), TEST.gold())

    assert accuracy(refiner) > DecisionRule(LABELS).score(TEST.probabilities, TEST.gold()) + 0.05
    assert accuracy(refiner) > accuracy(fit(paths=0)[0]) + 0.01


@settings(max_examples=25)
@given(st.lists(st.sampled_from(list(combinations(range(7), 2))), min_size=1, unique=True))
def test_every_path_is_found_once(pairs):
    p = np.random.default_rng(0).dirichlet(np.ones(4), len(pairs)).astype(np.float32)
    edges = dict(zip(pairs, p, strict=True))
    edges |= {(j, i): row[list(LABELS.inverses)] for (i, j), row in edges.items()}
    found = paths_of(7, pairs, p, places=6)
    for row, (i, j) in enumerate(pairs):
        expected = [[edges[i, k], edges[k, j]] for k in range(7) if {(i, k), (k, j)} <= edges.keys()]
        legs = torch.stack([found.first[row], found.second[row]], dim=1)[found.present[row]]
        np.testing.assert_allclose(legs, np.reshape(expected, (-1, 2, 4)), atol=1e-6)
        others = [p.mean(0), *(edges[i, k] for k in range(7) if k != j and (i, k) in edges)]
        np.testing.assert_allclose(found.ends[row, :4], np.mean(others, axis=0), atol=1e-5)


def test_a_long_document_with_a_hub_costs_a_fixed_number_of_places_a_pair():
    pairs = [(0, k) for k in range(1, 20_000)] + [(k, k + 1) for k in range(1, 19_999)]
    found = paths_of(20_000, pairs, np.full((len(pairs), 4), 0.25, dtype=np.float32), places=4)
    assert found.present.shape == (len(pairs), 4) and found.present.any(dim=1).all()


def test_every_parameter_is_learned(refiner):
    assert all(weight.any() for weight in refiner.model.networks[-1].parameters())


def test_answers_depend_on_no_label_type_chunk_or_other_document(refiner, monkeypatch):
    expected = refine(refiner, TEST)
    monkeypatch.setattr(path_finding, "CHUNK_PAIRS", 50)
    singly = [
        refiner.refine([replace(d, events=tuple(replace(e, type="STATE") for e in d.events))], probabilities)
        for d, probabilities in relabelled(TEST, None).by_document()
    ]
    np.testing.assert_allclose(np.concatenate(singly), expected, atol=1e-6)


def test_a_reversed_pair_gets_the_inverse_labels(refiner):
    turned = [replace(d, relations=tuple(Relation(r.target, r.source) for r in d.relations)) for d in TEST.documents]
    backwards = refiner.refine(turned, TEST.probabilities[:, LABELS.inverses])
    np.testing.assert_allclose(backwards, refine(refiner, TEST)[:, LABELS.inverses], atol=1e-6)


def test_a_dev_document_is_answered_without_its_own_labels(refiner):
    dev, misled = PAIRS.split("dev"), fit(relabelled(PAIRS, "EQUAL", only="d1"))[0]
    changed = (refine(refiner, dev) != refine(misled, dev)).any(axis=1)
    assert changed.tolist() == (dev.owners() != 0).tolist()


def test_with_one_dev_document_the_dev_answers_are_the_language_models():
    pairs = timelines(["train", "dev", "test"])
    refiner, dev = fit(pairs)[0], pairs.split("dev")
    np.testing.assert_allclose(refine(refiner, dev), dev.probabilities, atol=0.01)
    assert np.abs(refine(refiner, TEST) - TEST.probabilities).max() > 0.1


def test_a_large_dev_set_is_sampled(refiner, monkeypatch):
    monkeypatch.setattr(relational, "MOST_PAIRS", 250)
    assert 0 < np.abs(refine(fit()[0], TEST) - refine(refiner, TEST)).mean() < 0.05


def test_the_stored_graph_gives_the_same_answers_and_the_dev_score_of_training(refiner, tmp_path):
    metrics = run_stages(PAIRS, tmp_path, kind="relational", prior=PRIOR)
    assert (metrics["graph"]["used"], metrics["dev"]["micro_f1"]) == ("relational", fit()[1])
    loaded = Refiner.load(tmp_path / "graph")
    assert loaded.rule == refiner.rule
    np.testing.assert_array_equal(refine(loaded, PAIRS), refine(refiner, PAIRS))


def test_the_rule_for_calibrated_probabilities_does_as_well_as_one_that_saw_the_labels():
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([1, 1, 0.2, 2], 20_000)
    gold = random.multinomial(1, probabilities).argmax(axis=1)
    rule = DecisionRule.for_calibrated(LABELS, probabilities)
    assert (
        rule.score(probabilities, gold)
        > DecisionRule.fit(LABELS, probabilities, gold).score(probabilities, gold) - 0.005
    )
    assert rule.vague_weight < 1 and rule.label_weights == pytest.approx((1, 1, 5**0.25, 1), abs=0.02)
