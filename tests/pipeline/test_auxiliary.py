from dataclasses import replace

from gdllm_core.corpora import auxiliary
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.evaluation.seen import SeenTexts
from tests.pipeline.harness import predictions


def test_auxiliary_data_is_learnt_declared_recorded_and_pretrained_on_once(run, tmp_path, monkeypatch):
    monkeypatch.setattr(auxiliary, "LEAST_PRETRAINING_PAIRS", 1)
    sample = load_corpus("sample")
    train = sample.split("train")
    own = [*train[:4], *sample.split("dev")[:1], *sample.split("test")[:1]]
    write_jsonl(own, tmp_path / "own.jsonl")
    write_jsonl([replace(document, split=None) for document in (*own, *train[4:9])], tmp_path / "other.jsonl")
    alone = {"corpus": str(tmp_path / "own.jsonl")}
    helped = alone | {"auxiliary": [str(tmp_path / "other.jsonl")]}

    metrics = run(helped, out=tmp_path / "helped")
    assert list(metrics["seconds"])[:3] == ["preprocess", "pretrain", "finetune"]
    assert "Also trained on other" in metrics["notes"][-1] and "texts left out: 2" in metrics["notes"][-1]
    assert "Also trained on other" in (tmp_path / "helped" / "report.html").read_text()
    seen = SeenTexts.load(tmp_path / "helped" / "model" / "seen.json")
    assert train[8] in seen and train[9] not in seen and own[-1] not in seen

    assert "pretrain" not in run(alone, out=tmp_path / "alone")["seconds"]
    assert predictions(tmp_path / "alone")["p_BEFORE"] != predictions(tmp_path / "helped")["p_BEFORE"]
    assert run(helped | {"finetune.epochs": 2})["reused"] == ["preprocess", "pretrain"]
