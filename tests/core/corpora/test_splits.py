import json
from dataclasses import replace

import pytest

from gdllm_core.corpora.dataset import read_dataset, write_dataset
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.errors import InputError
from tests.core.corpora.written import TEXT, load, record, save

LINKS = ("e1 BEFORE e2", "e3 AFTER e2")


def lines(name, count, *links, **changes):
    return "".join(record(*links, id=f"{name}{i}", text=f"{TEXT} {name} {i}", **changes) for i in range(count))


def sizes(corpus):
    return {name: split["documents"] for name, split in corpus.summary()["splits"].items()}


def test_made_splits_follow_the_text_and_the_seed_but_not_the_order(tmp_path):
    documents = [replace(document, split=None) for document in load("sample").documents]
    documents += [replace(d, id=f"copy of {d.id}", text=d.text.upper() + "\n") for d in documents]
    splits = []
    for ordered, seed in ((documents, 0), (documents[::-1], 0), (documents, 1)):
        write_jsonl(ordered, path := tmp_path / "a.jsonl")
        splits.append({(d.id.removeprefix("copy of "), d.split) for d in load(path, f"splits.seed={seed}").documents})
    assert splits[0] == splits[1] != splits[2]
    assert sorted(split for _, split in splits[0]) == ["dev"] * 6 + ["test"] * 6 + ["train"] * 30


def test_splits_come_from_fields_then_files_then_folders(tmp_path):
    files = {
        "Training/a.jsonl": lines("a", 4, *LINKS) + lines("b", 1, *LINKS, split="test"),
        "Training/tb_valid.jsonl": lines("c", 2, *LINKS),
        "held/a.jsonl": lines("d", 3, *LINKS),
    }
    save(tmp_path, files)
    assert sizes(load(tmp_path)) == {"train": 7, "dev": 2, "test": 1}
    assert sizes(load(tmp_path, "splits.rename.held=test")) == {"train": 4, "dev": 2, "test": 4}
    assert sizes(load(tmp_path, "splits.ignore=true", "splits.share=0.3")) == {"train": 4, "dev": 3, "test": 3}


def test_a_missing_dev_set_is_cut_from_train_and_a_shared_text_is_reported(tmp_path):
    save(tmp_path, {"train.jsonl": lines("a", 21, *LINKS), "test.jsonl": lines("a", 1, *LINKS)})
    corpus = load(tmp_path)
    assert sizes(corpus) == {"train": 18, "dev": 3, "test": 1}
    assert any("test/a0 (test) = train/a0 (train)" in note for note in corpus.notes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines("a", 9, LINKS[0]), "the same label"),
        (lines("a", 9, "e1 BEFORE e2", "e3 BEFORE e2"), "labels.text_order"),
        (lines("a", 9), "no pair of events has a label"),
        (lines("a", 1, *LINKS), "at least three"),
        (lines("a", 3, *LINKS, split="dev") + lines("b", 3, *LINKS, split="test"), "splits.rename.test=train"),
    ],
    ids=["one label", "one label in both directions", "no pairs", "one document", "no train"],
)
def test_a_corpus_that_cannot_be_learned_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        write_dataset(load(save(tmp_path, {"a.jsonl": content})), tmp_path, tmp_path)


def test_test_labels_are_stored_apart(tmp_path):
    corpus = load("sample")
    write_dataset(corpus, tmp_path / "inputs", tmp_path / "answers")
    blind = read_dataset(tmp_path / "inputs")
    assert {relation.label for document in blind.split("test") for relation in document.relations} == {None}
    assert read_dataset(tmp_path / "inputs", tmp_path / "answers") == corpus


def test_an_unlabelled_test_set_keeps_its_pairs_or_gets_near_ones(tmp_path):
    save(tmp_path, {"in/train.jsonl": lines("a", 5, *LINKS), "in/test.jsonl": lines("b", 1, "e3 ? e1") + lines("c", 1)})
    write_dataset(load(tmp_path / "in"), tmp_path, tmp_path)
    asked, bare = read_dataset(tmp_path, tmp_path).split("test")
    assert (asked.pairs(), bare.pairs()) == ([(2, 0)], [(0, 1), (1, 2)])
    assert {relation.label for relation in asked.relations + bare.relations} == {None}


def test_a_dataset_of_format_version_1_opens(tmp_path):
    first = {"format_version": 1}
    relations = [{"source": "e1", "target": "e2"}]
    files = {
        "labels.json": json.dumps(first | {"labels": ["BEFORE", "NONE"]}),
        "answers.json": json.dumps(first | {"name": "old", "notes": [], "test": {"d1": ["NONE"]}}),
        "documents.jsonl": record(split="test", relations=relations),
    }
    save(tmp_path, files)
    corpus = read_dataset(tmp_path, tmp_path)
    assert (corpus.labels.names, corpus.documents[0].relations[0].label) == (("BEFORE", "NONE"), "NONE")
