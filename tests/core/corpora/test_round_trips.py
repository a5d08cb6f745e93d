from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.corpora.catalog import load_corpus, read_corpus
from gdllm_core.corpora.stored import read_written, write_jsonl
from gdllm_core.corpora.timeml_writer import write_timeml
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError
from gdllm_core.labels import KNOWN

AWKWARD = st.sampled_from(["\r\n", "\r", "\ufeff", "\u2028", "😀", "e\u0301", "東京", "<&>\"'", "]]>", " ", "\t"])
XML_TEXT = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), max_size=4)


@st.composite
def documents(draw, pieces):
    text = "".join(draw(st.lists(pieces | AWKWARD, max_size=12))) + "end"
    edges = st.sampled_from([i for i, character in enumerate(text) if not character.isspace()])
    spans = draw(st.sets(st.tuples(edges, edges).map(lambda pair: (min(pair), max(pair) + 1)), max_size=6))
    kinds = st.sampled_from([None, "STATE", "a<b"])
    events = tuple(Event(f"e{i}", *span, draw(kinds)) for i, span in enumerate(sorted(spans)))
    labels = st.sampled_from([*KNOWN, "COEX"])
    pairs = [draw(st.permutations(pair)) for pair in combinations(events, 2) if draw(st.booleans())]
    relations = tuple(Relation(source.id, target.id, draw(labels)) for source, target in pairs)
    return Document("d", text, events, relations, draw(st.sampled_from([None, "train", "dev", "test"])))


@given(documents(st.text(max_size=4)))
def test_through_jsonl(tmp_path_factory, document):
    write_jsonl([document], path := tmp_path_factory.mktemp("trip") / "corpus.jsonl")
    assert read_corpus(str(path)).documents == (document,)
    assert read_written(path) == [document]


@given(documents(XML_TEXT))
def test_through_timeml(tmp_path_factory, document):
    write_timeml([document], folder := tmp_path_factory.mktemp("trip"))
    corpus = read_corpus(str(folder))
    assert (corpus.documents, corpus.skipped) == ((document,), ())


def test_the_sample_survives_timeml_with_its_splits(tmp_path):
    sample = load_corpus("sample")
    write_timeml(sample.documents, tmp_path)
    assert set(load_corpus(str(tmp_path)).documents) == set(sample.documents)


def test_timeml_files_stay_in_their_folder_and_a_failure_writes_none(tmp_path):
    document = Document("../.up", "text", ())
    with pytest.raises(InputError, match="control characters"):
        write_timeml([document, replace(document, id="bell", text="\a")], tmp_path / "out")
    assert not (tmp_path / "out").exists()
    write_timeml([document], tmp_path / "out")
    assert len(read_corpus(str(tmp_path / "out")).documents) == 1
