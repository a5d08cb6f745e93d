import json

import pytest

from benchmarks.large_corpus import generate
from gdllm_core.errors import InputError
from tests.core.corpora.written import load, read, save, sentences

TOKENS = [["War", "broke", "out", "in", "1912", "."], [], ["The", "war", "ended", "."]]
MENTIONS = [
    {"id": "a", "trigger_word": "War", "sent_id": 0, "offset": [0, 1]},
    {"id": "b", "trigger_word": "war", "sent_id": 2, "offset": [1, 2]},
    {"id": "c", "trigger_word": "broke out", "sent_id": 0, "offset": [1, 3]},
]
DOCUMENT = {
    "id": "d",
    "tokens": TOKENS,
    "events": [{"id": "E1", "type": "Hostile", "mention": MENTIONS[:2]}, {"id": "E2", "mention": MENTIONS[2:]}],
    "TIMEX": [{"id": "T1", "mention": "1912", "sent_id": 0, "offset": [4, 5]}],
    "temporal_relations": {"OVERLAP": [["E2", "E1"]], "CONTAINS": [["T1", "E2"]], "BEFORE": [["E1", "E9"]]},
}


def test_a_relation_holds_for_every_mention_and_overlap_has_a_direction(tmp_path):
    corpus = read(save(tmp_path, {"a.jsonl": json.dumps(DOCUMENT)}))
    assert sentences(corpus) == ["broke out OVERLAP War", "broke out OVERLAP war"]
    assert corpus.causes().keys() == {"link to a time", "dangling id"}
    assert corpus.labels.meanings == ("<<><", "><>>")


@pytest.mark.parametrize(
    ("change", "cause"), [({"offset": [1, 2]}, "'broke' and not 'War'"), ({"sent_id": 3}, "not have")]
)
def test_a_mention_that_does_not_fit_is_an_error(tmp_path, change, cause):
    wrong = DOCUMENT | {"events": [{"id": "E1", "mention": [MENTIONS[0] | change]}]}
    with pytest.raises(InputError, match=f"line 1: mention 'a' .*{cause}"):
        read(save(tmp_path, {"a.jsonl": json.dumps(wrong)}))


def test_the_published_layout_with_its_unlabelled_test_set(tmp_path):
    generate(tmp_path / "train.jsonl", documents=3, pairs=100, time_links=10)
    hidden = {"id": "t", "tokens": [*TOKENS, ["More"]], "event_mentions": MENTIONS, "TIMEX": []}
    save(tmp_path, {"valid.jsonl": json.dumps(DOCUMENT), "test.jsonl": json.dumps(hidden)})
    splits = load(tmp_path).summary()["splits"]
    assert [(split["pairs"], split["unlabelled"]) for split in splits.values()] == [(100, 0), (2, 0), (3, 3)]
