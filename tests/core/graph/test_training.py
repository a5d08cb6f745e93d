from dataclasses import replace

import numpy as np
import pytest
import torch

from gdllm_core.errors import InputError
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.graph.training import fit_refiner
from gdllm_core.labels import INVERSES, LabelSet
from gdllm_core.monitor import Monitor
from tests.core.graph.synthetic import document, noisy_pairs, run_stages

EAGER = {"epochs": 6, "step_pairs": 32, "learning_rate": 0.05}


class Recorder(Monitor):
    def __init__(self):
        self.curve = []

    def metrics(self, step, values):
        self.curve.append(values["graph_dev_micro_f1"])


def fit(pairs, seed=0, monitor=None, **settings):
    return fit_refiner(pairs, GraphSettings(**{"epochs": 2} | settings), seed, monitor or Monitor())[0]


def misleading_pairs(confidence=0.01):
    """The language model is right but unsure, and the training labels have BEFORE and AFTER swapped."""
    pairs = noisy_pairs(skill=8)

    def swapped(d):
        return replace(d, relations=tuple(replace(r, label=INVERSES[r.label]) for r in d.relations))

    documents = [swapped(d) if d.split == "train" else d for d in pairs.documents]
    return replace(pairs, documents=documents, probabilities=(1 - confidence) / 4 + confidence * pairs.probabilities)


def test_auto_uses_a_graph_that_helps(tmp_path):
    metrics = run_stages(noisy_pairs(skill=0.5), tmp_path, **EAGER)
    assert (metrics["graph"]["requested"], metrics["graph"]["used"]) == ("auto", "paper")
    assert metrics["dev"]["micro_f1"] > metrics["language_model"]["dev"]["micro_f1"] + 0.05
    assert f"{100 * metrics['dev']['micro_f1']:.1f} against" in metrics["graph"]["reason"]
    assert {path.suffix for path in (tmp_path / "graph").iterdir()} == {".json", ".safetensors"}


def test_auto_drops_a_graph_that_loses(tmp_path):
    metrics = run_stages(misleading_pairs(), tmp_path, **EAGER)
    assert metrics["graph"]["used"] == "none" and "It lost" in metrics["graph"]["reason"]
    assert metrics["test"] == metrics["language_model"]["test"]


def test_a_graph_that_was_asked_for_is_used_even_if_it_loses(tmp_path):
    metrics = run_stages(misleading_pairs(), tmp_path, kind="paper", **EAGER)
    assert metrics["graph"]["used"] == "paper"
    assert metrics["dev"]["micro_f1"] < metrics["language_model"]["dev"]["micro_f1"]


def test_the_best_epoch_on_dev_is_kept():
    pairs, recorder = misleading_pairs(confidence=0.1), Recorder()
    refiner, dev = fit(pairs, monitor=recorder, kind="paper", **EAGER), pairs.split("dev")
    score = refiner.rule.score(refiner.refine(dev.documents, dev.probabilities), dev.gold())
    assert score == max(recorder.curve) > recorder.curve[-1]


def test_one_seed_gives_one_result_and_leaves_the_global_generator_alone():
    pairs, before = noisy_pairs(), torch.get_rng_state()
    first, again, other = (fit(pairs, s, kind="paper").refine(pairs.documents, pairs.probabilities) for s in (3, 3, 4))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize("kind", ["relational", "paper", "gcn", "none"])
@pytest.mark.parametrize("names", [("BEFORE", "VAGUE"), ("CAUSES", "ENABLES", "PREVENTS")])
def test_a_stored_refiner_labels_new_documents(kind, names, tmp_path):
    fitted = fit(noisy_pairs(LabelSet(names)), kind=kind)
    fitted.save(tmp_path)
    refiner = Refiner.load(tmp_path)
    assert replace(refiner, model=None) == replace(fitted, model=None)

    documents = [document([], []), document([None, "UNSEEN", None], [(2, 1, None)]), document([None], [])]
    certain = np.eye(len(names), dtype=np.float32)[:1]
    assert refiner.decide(refiner.refine(documents, certain)) == [names[0]]
    assert refiner.decide(refiner.refine(documents[:1], certain[:0])) == []
    with pytest.raises(InputError, match="one row per relation"):
        refiner.refine(documents[:1], certain)


def test_the_reason_tells_of_documents_too_long_for_all_edges():
    assert "over 6 events" in fit(noisy_pairs(), kind="paper", long_document_events=6).choice.reason


def test_divergence_names_the_setting_to_change():
    with pytest.raises(InputError, match=r"Lower graph\.learning_rate"):
        fit(noisy_pairs(), learning_rate=1e30)
