import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.dataset import read_dataset, write_dataset
from gdllm_core.corpora.jsonl import read_jsonl, write_jsonl
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError

EVENTS = [{"id": "e1", "start": 4, "end": 8}, {"id": "e2", "start": 15, "end": 19}]
LINK = {"source": "e1", "target": "e2", "label": "BEFORE"}
BACK = {"source": "e2", "target": "e1", "label": "AFTER"}


def line(**changes):
    return json.dumps({"id": "d1", "text": "She paid, then left.", "events": EVENTS, "relations": [LINK]} | changes)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "corpus.jsonl"


@given(before=st.text(), after=st.text(), split=st.sampled_from([None, "dev"]), kind=st.none() | st.text())
def test_any_text_survives_a_round_trip(tmp_path_factory, before, after, split, kind):
    events = (Event("a", len(before), len(before) + 1, kind), Event("b", len(before) + 1, len(before) + 2))
    document = Document("d", f"{before}😀é{after}", events, (Relation("b", "a", "AFTER"),), split)
    write_jsonl([document], path := tmp_path_factory.mktemp("trip") / "corpus.jsonl")
    assert read_jsonl(path) == ([document], [])


def test_a_file_as_people_save_it_gives_the_clean_result(file):
    file.write_text(line(split="dev"))
    clean = read_jsonl(file)
    untidy = line(split="Validation", relations=[LINK | {"label": " before"}], events=EVENTS[::-1], comment="x")
    file.write_bytes(f"\ufeff\r\n{untidy}\r\n \r\n".encode())
    assert read_jsonl(file) == clean


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (line(id="d2")[:-5], "whole JSON document"),
        (line(), "'d1' is used twice"),
        (line(id="d2", text="Short"), "event 'e1' spans 4 to 8"),
        (line(id="d2", events=[*EVENTS, EVENTS[0]]), "'e1' is used twice"),
        (line(id="d2", events=EVENTS[:1]), "names the event 'e2'"),
        (line(id="d2", events=[{"id": "e1", "start": 4}]), "events.0.end: Field required"),
        (line(id="d2", split="holdout"), "split: Input should be 'train', 'dev' or 'test'"),
    ],
)
def test_bad_input_names_the_file_the_line_and_the_cause(file, bad, cause):
    file.write_text(f"{line()}\n{bad}\n")
    with pytest.raises(InputError, match=rf"corpus\.jsonl, line 2: .*{cause}"):
        load_corpus(str(file))


@pytest.mark.parametrize(("content", "cause"), [(b"\n", "holds no documents"), (b"\xff\xfe{\x00", "not UTF-8")])
def test_empty_and_binary_files_are_refused(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_corpus(str(file))


@pytest.mark.parametrize(
    ("relations", "kept", "reasons"),
    [
        ([LINK, LINK, BACK], 1, ["repeated pair: e1 and e2"] * 2),
        ([LINK, BACK | {"label": "BEFORE"}], 0, ["conflicting labels: e1 and e2"] * 2),
        ([LINK, LINK | {"target": "e1"}], 1, ["self-link: e1"]),
    ],
)
def test_what_is_left_out_is_reported(file, relations, kept, reasons):
    file.write_text(line(relations=relations))
    (document,), skipped = read_jsonl(file)
    assert len(document.relations) == kept
    assert [item.reason for item in skipped] == reasons


def test_splits_are_made_by_text_and_do_not_depend_on_order(file):
    documents = [replace(document, split=None) for document in load_corpus("sample").documents]
    documents += [replace(document, id=f"copy of {document.id}") for document in documents]
    splits = []
    for ordered in (documents, documents[::-1]):
        write_jsonl(ordered, file)
        splits.append({(document.text, document.split) for document in load_corpus(str(file)).documents})
    assert splits[0] == splits[1]
    assert sorted(split for _, split in splits[0]) == ["dev"] * 6 + ["test"] * 6 + ["train"] * 30


def test_a_missing_dev_set_is_cut_from_train(file):
    sample = load_corpus("sample")
    write_jsonl(sample.split("train") + sample.split("test"), file)
    corpus = load_corpus(str(file))
    assert (len(corpus.split("train")), len(corpus.split("dev"))) == (24, 4)
    assert corpus.split("test") == sample.split("test")


def test_test_labels_are_stored_apart(tmp_path):
    corpus = load_corpus("sample")
    write_dataset(corpus, tmp_path / "inputs", tmp_path / "answers")
    blind = read_dataset(tmp_path / "inputs")
    assert {relation.label for document in blind.split("test") for relation in document.relations} == {None}
    assert read_dataset(tmp_path / "inputs", tmp_path / "answers") == corpus


@pytest.mark.parametrize(
    ("splits", "cause"), [(["train", "dev", "test"], "the same label"), (["dev", "test"], "the train split has no")]
)
def test_a_corpus_that_cannot_be_learned_is_refused(file, tmp_path, splits, cause):
    file.write_text("\n".join(line(id=split, split=split) for split in splits))
    with pytest.raises(InputError, match=cause):
        write_dataset(load_corpus(str(file)), tmp_path, tmp_path)
