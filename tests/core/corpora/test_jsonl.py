import pytest

from gdllm_core.corpora.jsonl import read_jsonl
from gdllm_core.errors import InputError
from tests.core.corpora.written import EVENTS, causes, read, record, save, sentences


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, encoding):
    clean = read_jsonl(save(tmp_path, {"a.jsonl": record("e1 BEFORE e2", split="dev")}))
    untidy = record("e1 before e2", split="Validation", events=EVENTS[::-1], comment="x").strip()
    assert read_jsonl(save(tmp_path, {"a.jsonl": f"\r\n{untidy}\r\n \r\n".encode(encoding)})) == clean


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (record(id="d2")[:-5], "whole JSON document"),
        (record(), "'d1' is used twice"),
        (record(id="d2", text="Short"), "event 'e1' spans 4 to 8"),
        (record(id="d2", events=[*EVENTS, EVENTS[0]]), "'e1' is used twice"),
        (record(id="d2", events=[{"id": "e1", "start": 4}]), "events.0.end: Field required"),
        (record(id="d2", events=[EVENTS[0] | {"text": "left"}]), "'paid' and not 'left'"),
        (record(id="d2", split="holdout"), "splits.rename.holdout=test"),
    ],
)
def test_bad_input_names_the_file_the_line_and_the_cause(tmp_path, bad, cause):
    with pytest.raises(InputError, match=rf"corpus\.jsonl, line 2: .*{cause}"):
        read_jsonl(save(tmp_path, {"corpus.jsonl": record() + bad}))


@pytest.mark.parametrize(
    ("links", "kept", "skipped"),
    [
        (["e1 BEFORE e2", "e1 BEFORE e2", "e2 AFTER e1"], ["paid BEFORE left"], ["duplicate pair"] * 2),
        (["e1 BEFORE e2", "e2 BEFORE e1"], [], ["conflicting labels"] * 2),
        (["e1 CAUSES e2", "e2 BEFORE e1"], [], ["conflicting labels"] * 2),
        (["e1 COEX e2", "e2 COEX e1"], ["paid COEX left"], ["duplicate pair"]),
        (
            ["e1 BEFORE e1", "e1 BEFORE e9", "e1 ? e2"],
            [],
            ["self-link", "dangling id", "no label, outside the test split"],
        ),
    ],
)
def test_what_is_left_out_is_reported(tmp_path, links, kept, skipped):
    corpus = read(save(tmp_path, {"a.jsonl": record(*links)}))
    assert sentences(corpus) == kept
    assert causes(corpus) == [(1, cause) for cause in skipped]


def test_offsets_that_look_shifted_are_pointed_out(tmp_path):
    assert not read(save(tmp_path, {"a.jsonl": record()})).notes
    shifted = record(text="😀 paid, then left and slept...")
    assert "not bytes or UTF-16 units" in read(save(tmp_path, {"a.jsonl": shifted})).notes[0]
