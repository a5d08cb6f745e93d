import json
import subprocess
import sys
from dataclasses import replace
from itertools import chain, combinations, product

import numpy as np
import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoModelForSequenceClassification

from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError
from gdllm_core.labels import LabelSet
from gdllm_core.language import attention
from gdllm_core.language.backbone import layers_of
from gdllm_core.language.scorer import Scorer
from gdllm_core.language.settings import HardwareSettings

MODELS = list(product(["roberta", "llama", "qwen2", "bart", "gpt2"], ["one-pass", "marked"]))
every_model = pytest.mark.parametrize(("kind", "encoding"), MODELS)

RELOAD = """
import sys, numpy, pathlib, torch
from gdllm_core.corpora.jsonl import read_jsonl
from gdllm_core.language.scorer import HardwareSettings, Scorer
root = pathlib.Path(sys.argv[1])
for folder in root.glob("*-*"):
    scorer = Scorer.load(folder, HardwareSettings(precision="fp32"), torch.device("cpu"))
    numpy.save(folder / "scores.npy", scorer.score(read_jsonl(root / "documents.jsonl")[0]))
assert not {"mlflow", "prefect"} & set(sys.modules)
"""


def passages_of(scorer, documents):
    return list(chain.from_iterable(scorer.encoder.encode(documents)))


def gradients(scorer, documents):
    scorer.zero_grad()
    for batch in scorer.batches(passages_of(scorer, documents)):
        scorer(batch).log_softmax(1)[:, 0].sum().backward()
    return {name: weight.grad.clone() for name, weight in scorer.trainable().items()}


def backwards(document):
    return replace(document, relations=tuple(Relation(r.target, r.source) for r in document.relations))


def long_document(corpus):
    """Several documents as one, with a pair between every two of a third of its events."""
    text, events = "", []
    for document in corpus.documents[:6]:
        events += [Event(document.id + e.id, len(text) + e.start, len(text) + e.end) for e in document.events]
        text += document.text + " "
    relations = tuple(Relation(a.id, b.id) for a, b in combinations(events[::3], 2))
    return Document("long", text, tuple(events), relations)


def test_saved_then_loaded_in_a_fresh_process_gives_the_same_output(make_scorer, corpus, tmp_path):
    write_jsonl(corpus.documents[:2], tmp_path / "documents.jsonl")
    expected = {}
    for kind, encoding in MODELS:
        scorer = make_scorer(kind, encoding)
        scorer.save(folder := tmp_path / f"{kind}-{encoding}")
        assert {file.suffix for file in folder.iterdir()} == {".json", ".safetensors"}
        expected[folder] = scorer.score(corpus.documents[:2])
    subprocess.run([sys.executable, "-c", RELOAD, tmp_path], check=True)
    for folder, scores in expected.items():
        assert scores.std(axis=0).max() > 0.01
        np.testing.assert_allclose(np.load(folder / "scores.npy"), scores, atol=1e-4, err_msg=folder.name)


@every_model
def test_every_trainable_parameter_gets_a_gradient(make_scorer, corpus, kind, encoding):
    found = gradients(make_scorer(kind, encoding), corpus.documents[:1])
    assert [name for name, gradient in found.items() if not gradient.any()] == []
    assert ("markers" in found) == (encoding == "marked")


@every_model
def test_batched_equals_one_at_a_time(make_scorer, corpus, kind, encoding):
    batched, single = make_scorer(kind, encoding), make_scorer(kind, encoding, batch_tokens=1)
    documents = corpus.documents[:2]
    np.testing.assert_allclose(batched.score(documents), single.score(documents), atol=1e-4)
    torch.testing.assert_close(gradients(batched, documents), gradients(single, documents), atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize(("kind", "encoding"), MODELS[:4])
def test_the_gpus_attention_equals_the_cpus(make_scorer, corpus, kind, encoding, monkeypatch):
    scorer, documents = make_scorer(kind, encoding), corpus.documents[:2]
    scores, expected = scorer.score(documents), gradients(scorer, documents)
    monkeypatch.setattr(attention, "attend_in_turn", attention.attend_at_once)
    np.testing.assert_allclose(scorer.score(documents), scores, atol=1e-4)
    torch.testing.assert_close(gradients(scorer, documents), expected, atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize(("kind", "encoding"), MODELS[:4])
def test_rounding_a_batchs_length_changes_no_score(make_scorer, corpus, kind, encoding):
    scorer, documents = make_scorer(kind, encoding), corpus.documents[:2]
    expected = scorer.score(documents)
    scorer.multiple = 16
    assert {len(batch.tokens) % 16 for batch in scorer.batches(passages_of(scorer, documents))} == {0}
    np.testing.assert_allclose(scorer.score(documents), expected, atol=1e-4)


def test_a_pair_asked_both_ways_shares_every_token(make_scorer, corpus):
    relations = (Relation("e1", "e2"), Relation("e2", "e1"))
    scores = make_scorer("llama", "marked").score([replace(corpus.documents[0], relations=relations)])
    np.testing.assert_allclose(scores[0], scores[1, corpus.labels.inverses], atol=1e-6)


@every_model
def test_gradient_checkpointing_changes_no_gradient(make_scorer, corpus, kind, encoding):
    scorer = make_scorer(kind, encoding)
    expected = gradients(scorer, corpus.documents[:1])
    calls = []
    adapted = next(layer for layer in scorer.network.modules() if hasattr(layer, "lora_A"))
    adapted.register_forward_pre_hook(lambda *_: calls.append(1))
    scorer.recompute_activations()
    torch.testing.assert_close(gradients(scorer, corpus.documents[:1]), expected)
    assert len(calls) == 2 * len(list(scorer.batches(passages_of(scorer, corpus.documents[:1]))))


@pytest.mark.parametrize("kind", ["roberta", "llama", "qwen2"])
def test_the_adapter_and_attention_match_stock_peft(make_scorer, corpus, tmp_path, kind):
    scorer = make_scorer(kind, "one-pass")
    scorer.save(tmp_path)
    stock = PeftModel.from_pretrained(
        AutoModel.from_pretrained(scorer.blueprint.backbone.name), tmp_path, is_trainable=True
    )
    ours = gradients(scorer, corpus.documents[:2])
    for passage in passages_of(scorer, corpus.documents[:2]):
        hidden = stock.eval()(input_ids=torch.tensor(passage.tokens)[None]).last_hidden_state[0]
        logits = scorer.classify(hidden, torch.tensor(passage.readout), torch.tensor(passage.gaps))
        logits.log_softmax(1)[:, 0].sum().backward()
    theirs = {f"network.{name}": weight.grad for name, weight in stock.named_parameters() if weight.requires_grad}
    torch.testing.assert_close({k: v for k, v in ours.items() if "lora" in k}, theirs, atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("kind", ["llama", "qwen2", "HuggingFaceTB/SmolLM2-135M"])
def test_the_prefix_tree_gives_the_probabilities_of_the_stock_classifier(make_scorer, corpus, kind):
    scorer = make_scorer(kind, "marked")
    document = replace(corpus.documents[0], relations=corpus.documents[0].relations[:5])
    passages, ours = passages_of(scorer, [document]), scorer.score([document])
    assert sum(len(batch.tokens) for batch in scorer.batches(passages)) < sum(len(p.tokens) for p in passages)

    scorer.merge()
    name = scorer.blueprint.backbone.name
    stock = AutoModelForSequenceClassification.from_pretrained(name, num_labels=len(corpus.labels), dtype=torch.float32)
    stock.model.load_state_dict(scorer.network.state_dict())
    stock.score.load_state_dict(scorer.head.score.state_dict())
    with torch.no_grad():
        # The markers are ids -1 to -4, so they index this table from its end.
        table = torch.cat([stock.get_input_embeddings().weight, scorer.markers.flip(0)])
        for passage in passages:
            theirs = stock(inputs_embeds=table[passage.tokens][None]).logits.softmax(1)
            np.testing.assert_allclose(ours[passage.rows], theirs, atol=1e-4)


@pytest.mark.parametrize("encoding", ["one-pass", "marked"])
def test_a_reversed_pair_gets_the_inverse_labels(make_scorer, corpus, encoding):
    scorer, document = make_scorer("roberta", encoding), corpus.documents[0]
    inverted = scorer.score([document])[:, corpus.labels.inverses]
    np.testing.assert_allclose(scorer.score([backwards(document)]), inverted, atol=1e-6)


@pytest.mark.parametrize("encoding", ["one-pass", "marked"])
def test_direction_is_visible_when_labels_have_no_inverse(make_scorer, corpus, encoding):
    scorer, document = make_scorer("roberta", encoding, LabelSet.of(["CAUSES", "VAGUE"])), corpus.documents[0]
    assert np.abs(scorer.score([backwards(document)]) - scorer.score([document])).max() > 0.01


@every_model
def test_pairs_far_beyond_the_models_length_are_scored(make_scorer, kind, encoding):
    text = "Paid " + "and then " * 2000 + "left </s> <pad>"
    events = (Event("a", 0, 4), Event("b", len(text) - 15, len(text) - 11))
    scores = make_scorer(kind, encoding).score([Document("long", text, events, (Relation("a", "b"),))])
    np.testing.assert_allclose(scores.sum(axis=1), [1], atol=1e-5)


@pytest.mark.parametrize("kind", ["roberta", "llama", "bart"])
def test_linked_windows_give_the_same_in_one_pass_as_in_several(make_scorer, corpus, kind):
    together, apart = make_scorer(kind, "one-pass", batch_tokens=4096), make_scorer(kind, "one-pass", batch_tokens=1)
    documents = [corpus.documents[0], long_document(corpus)]
    passes = [[len(batch.passes) for batch in s.batches(passages_of(s, documents))] for s in (together, apart)]
    assert passes[0] == [1, 1] and passes[1][1] > 2
    np.testing.assert_allclose(together.score(documents), apart.score(documents), atol=1e-4)
    torch.testing.assert_close(gradients(together, documents), gradients(apart, documents), atol=2e-3, rtol=2e-3)


def test_a_far_pair_is_scored_from_each_events_own_window_and_their_distance(make_scorer):
    def score(first, sentences):
        text = f"{first} paid. " + "Rain fell on the town all day. " * sentences + "He left."
        events = (Event("a", 4, 8), Event("b", len(text) - 5, len(text) - 1))
        return np.log(scorer.score([Document("d", text, events, (Relation("a", "b"),))]))

    scorer = make_scorer("roberta", "one-pass")
    np.testing.assert_array_equal(score("She", 30), score("She", 60))
    assert np.abs(score("She", 30) - score("Tom", 30)).max() > 0.01
    torch.nn.init.normal_(scorer.head.far[0])
    assert np.abs(score("She", 30) - score("She", 60)).max() > 0.01


def test_declared_inverses_are_stored(make_scorer, tmp_path):
    labels = LabelSet.closed(["CAUSES", "NONE"], {"CAUSES": "CAUSED_BY"}, none="NONE")
    make_scorer("roberta", "one-pass", labels).save(tmp_path)
    assert Scorer.load(tmp_path, HardwareSettings(), torch.device("cpu")).labels == labels


@pytest.mark.parametrize("kind", ["roberta", "llama", "qwen2", "bart", "gpt2"])
def test_depth_keeps_the_lower_layers_also_once_saved(make_scorer, corpus, tmp_path, kind):
    scorer = make_scorer(kind, "one-pass", depth=0.5)
    scorer.save(tmp_path)
    loaded = Scorer.load(tmp_path, HardwareSettings(precision="fp32"), torch.device("cpu"))
    assert len(layers_of(scorer.network)) == len(layers_of(loaded.network)) == 1
    np.testing.assert_allclose(loaded.score(corpus.documents[:1]), scorer.score(corpus.documents[:1]), atol=1e-4)


def test_a_model_of_format_1_still_loads(make_scorer, corpus, tmp_path):
    scorer = make_scorer("roberta", "one-pass")
    scorer.blueprint = scorer.blueprint.model_copy(update={"both_ways": False})
    scorer.save(tmp_path)
    stored = json.loads((tmp_path / "language.json").read_text())
    stored = {key: stored[key] for key in ("backbone", "labels", "encoding", "rank", "window_tokens")}
    (tmp_path / "language.json").write_text(json.dumps(stored | {"format_version": 1}))
    head = load_file(tmp_path / "head.safetensors")
    save_file({name: weight for name, weight in head.items() if "far" not in name}, tmp_path / "head.safetensors")
    loaded = Scorer.load(tmp_path, HardwareSettings(precision="fp32"), torch.device("cpu"))
    assert loaded.labels == corpus.labels
    np.testing.assert_allclose(loaded.score(corpus.documents[:1]), scorer.score(corpus.documents[:1]), atol=1e-4)


@pytest.mark.parametrize(("kind", "encoding"), MODELS[:4] + MODELS[6:8])
def test_bf16_is_close_to_fp32_and_keeps_fp32_adapters(make_scorer, corpus, kind, encoding):
    low, full = make_scorer(kind, encoding, precision="bf16"), make_scorer(kind, encoding)
    low.load_state_dict(full.trainable(), strict=False)
    assert np.abs(low.score(corpus.documents[:1]) - full.score(corpus.documents[:1])).mean() < 0.02
    assert {gradient.dtype for gradient in gradients(low, corpus.documents[:1]).values()} == {torch.float32}


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("key_heads", [4, 2])
def test_attention_in_bf16_on_a_cpu_is_the_fused_kernels(masked, key_heads):
    torch.manual_seed(0)
    query, key, value = torch.randn(5, 4, 8), torch.randn(7, key_heads, 8), torch.randn(7, key_heads, 8)
    mask = torch.full((5, 7), -torch.inf).triu(3) if masked else None
    low = (None if part is None else part.bfloat16() for part in (query, key, value, mask))
    expected = attention._attend_to_one(query, key, value, mask, 0.3)
    torch.testing.assert_close(attention._attend_to_one(*low, 0.3).float(), expected, atol=0.03, rtol=0)


def test_loading_refuses_a_changed_base_model_and_damaged_weights(make_scorer, tmp_path):
    make_scorer("llama", "one-pass").save(tmp_path)
    (tmp_path / "head.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="missing or damaged"):
        Scorer.load(tmp_path, HardwareSettings(), torch.device("cpu"))

    stored = json.loads((tmp_path / "language.json").read_text())
    stored["backbone"]["fingerprint"] = "another"
    (tmp_path / "language.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match="have changed since"):
        Scorer.load(tmp_path, HardwareSettings(), torch.device("cpu"))
