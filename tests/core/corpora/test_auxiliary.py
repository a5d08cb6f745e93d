from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.corpora import auxiliary
from gdllm_core.corpora.auxiliary import Auxiliary, HeldOut
from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.corpora.timeml_links import load_timeml_links
from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.settings import resolve_settings

SAMPLE = load_corpus("sample")


def texts(corpora):
    return {document.text for corpus in corpora for document in corpus.documents}


def saved(documents, path):
    write_jsonl(documents, path)
    return str(path)


def test_held_out_texts_are_left_out_under_any_id_split_or_spelling(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(auxiliary, "LEAST_PRETRAINING_PAIRS", 1)
    held_out = [document for document in corpus.documents if document.split != "train"]
    copies = [replace(d, id=f"copy-{d.id}", split="train", text=d.text.upper() + " Ends.") for d in held_out]
    own_dev = SAMPLE.split("dev")[3]
    other = saved([*SAMPLE.split("train"), *copies, own_dev], tmp_path / "other.jsonl")

    found = Auxiliary.gather([other], corpus)
    assert texts(found.alongside) == {document.text for document in corpus.split("train")}
    assert texts(found.earlier) == {document.text for document in SAMPLE.split("train")} - texts(found.alongside)
    assert "other (646 pairs; texts left out: 4)" in found.notes[0]


@given(st.integers(0, 120), st.integers(5, 120))
def test_a_held_out_excerpt_of_any_length_rules_out_its_document(start, length):
    document = SAMPLE.documents[0]
    excerpt = Document("row", document.text[start : start + length], (), split="test")
    assert document in HeldOut(replace(SAMPLE, documents=(excerpt,)))


def test_a_few_pairs_are_learnt_alongside_and_the_target_is_not_its_own_auxiliary(corpus, tmp_path):
    found = Auxiliary.gather([saved(SAMPLE.split("train")[6:9], tmp_path / "few.jsonl"), "sample"], corpus)
    assert found.earlier == [] and len(texts(found.alongside)) == 3
    assert Auxiliary.gather(["sample"], corpus) == Auxiliary([], [], [])


def test_what_cannot_be_learnt_from_is_refused(corpus, tmp_path):
    document = SAMPLE.documents[0]
    causes = replace(document, relations=tuple(replace(r, label="CAUSES") for r in document.relations))
    with pytest.raises(InputError, match="known inverse"):
        Auxiliary.gather([saved([causes], tmp_path / "causes.jsonl")], corpus)
    with pytest.raises(InputError, match="one-pass"):
        resolve_settings("cpu-best", {"encoding": "marked"})
    assert resolve_settings("cpu-best", {"encoding": "marked", "auxiliary": ""}).auxiliary == ()


def test_timeml_has_links_to_events_to_times_and_to_the_date(real_corpora):
    kinds = [
        Counter(
            (relation.source == relation.target, "t" in (relation.source[0], relation.target[0]))
            for document in part.documents
            for relation in document.relations
        )
        for part in load_timeml_links()
    ]
    assert [list(kind) for kind in kinds] == [[(False, False)], [(False, True)], [(True, False)]]
    assert min(kind.total() for kind in kinds) > 2000


@pytest.mark.parametrize("name", ["tbdense", "tddman", "matres"])
def test_no_benchmarks_dev_or_test_document_is_auxiliary(real_corpora, name):
    target = load_corpus(name)
    found = Auxiliary.gather(["matres", "timeml", "tbdense", "tddauto"], target)
    used = {document.id for part in (*found.earlier, *found.alongside) for document in part.documents}
    assert len(used) > 200
    assert not used & {document.id for document in target.documents if document.split != "train"}
    assert ("APW20000107.0088" in used) == (name != "matres")  # It has the words of a MATRES dev document.
