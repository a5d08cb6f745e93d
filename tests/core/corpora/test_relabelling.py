import pytest

from gdllm_core.corpora.examples import examples
from gdllm_core.errors import InputError
from tests.core.corpora.written import load, read, record, save, sentences


def labelled(folder, *labels):
    ends = [("e1", "e2"), ("e3", "e2"), ("e1", "e3")]
    return save(folder, {"a.jsonl": record(*(f"{s} {label} {t}" for (s, t), label in zip(ends, labels, strict=False)))})


@pytest.mark.parametrize(
    ("written", "used"),
    [
        (["is-included", "None", "i_before"], ["IS_INCLUDED", "IBEFORE", "VAGUE"]),
        (["b", "ii", "v"], ["BEFORE", "IS_INCLUDED", "VAGUE"]),
        (["b", "c"], ["B", "C"]),
        (["co-ex", "CO_EX"], ["CO_EX"]),
    ],
)
def test_spellings(tmp_path, written, used):
    assert read(labelled(tmp_path, *written)).used_labels() == used


def test_labels_are_dropped_reversed_renamed_and_defined(tmp_path):
    path = labelled(tmp_path, "later", "cause", "coref")
    corpus = read(path, "labels.reverse=later", "labels.rename.later=after", "labels.drop=coref")
    assert sentences(corpus) == ["left AFTER paid", "slept CAUSE left"]
    assert (corpus.labels.names, corpus.labels.inverses) == (("BEFORE", "AFTER", "CAUSE"), (1, 0, None))
    assert corpus.causes() == {"in labels.drop": 1}
    assert examples(corpus.documents, ["AFTER"])[0]["sentence"] == "'left' is after 'paid'"

    labels = read(path, "labels.inverse.cause=effect", "labels.none=coref", "labels.rename.later=coref").labels
    assert (labels.names, labels.inverses, labels.vague) == (("CAUSE", "COREF", "EFFECT"), (2, 1, 0), 1)


def test_merging_two_labels_ends_their_conflict(tmp_path):
    path = save(tmp_path, {"a.jsonl": record("e1 BEFORE e2", "e1 IBEFORE e2")})
    assert sentences(read(path)) == []
    assert sentences(read(path, "labels.rename.IBEFORE=BEFORE")) == ["paid BEFORE left"]


def test_text_order_moves_the_direction_into_the_label(tmp_path):
    corpus = read(labelled(tmp_path, "BEFORE", "BEFORE"), "labels.text_order=true")
    assert sentences(corpus) == ["paid BEFORE left", "left AFTER slept"]
    with pytest.raises(InputError, match=r"labels\.inverse\.COEX"):
        read(labelled(tmp_path, "BEFORE", "COEX"), "labels.text_order=true")


def test_a_setting_that_matches_nothing_is_pointed_out(tmp_path):
    notes = read(labelled(tmp_path, "BEFORE", "AFTER"), "labels.reverse=AFTR").notes
    assert notes == ("labels.reverse names AFTR, which the corpus does not use.",)


def test_a_named_corpus_takes_label_settings():
    plain, merged = load("sample"), load("sample", "labels.rename.SIMULTANEOUS=VAGUE")
    assert merged.labels.names == tuple(name for name in plain.labels.names if name != "SIMULTANEOUS")
    assert [(d.split, d.pairs()) for d in merged.documents] == [(d.split, d.pairs()) for d in plain.documents]
