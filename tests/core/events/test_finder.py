from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.documents import Document, Event, Relation
from gdllm_core.events.finder import find
from gdllm_core.events.reach import Reach
from gdllm_core.events.sweep import WORD
from gdllm_core.events.tagger import BACKGROUND, INSIDE, OUTSIDE, RELATED, TAGS, Tagged, Tagger
from gdllm_core.events.training import train_tagger
from gdllm_core.language.tokens import Tokens
from gdllm_core.language.windows import read_all
from gdllm_core.monitor import Monitor


class EveryOtherWord(Tagger):
    def tag(self, vectors):
        return (Tagged(i, i, i % 4 == 0, None) for i in range(0, len(vectors), 2))


def words_found(candidates):
    document = candidates.document
    return [document.text[e.start : e.end] for e in document.events if e.id not in candidates.background]


@pytest.mark.parametrize(
    ("kind", "encoding"), [(kind, "one-pass") for kind in ("roberta", "llama", "bart", "gpt2")] + [("llama", "marked")]
)
def test_reading_raw_text_gives_what_scoring_its_pairs_gives(make_scorer, corpus, kind, encoding):
    scorer = make_scorer(kind, encoding, batch_tokens=400)
    texts = [" ".join(document.text for document in corpus.documents[:4]), "", "Go.", corpus.documents[5].text]
    texts = texts if encoding == "one-pass" else texts[1:]
    tagger = EveryOtherWord(32, 1, (), Reach(events=100))
    found = find([Document(str(i), text, ()) for i, text in enumerate(texts)], scorer, tagger, Monitor())

    assert [len(each.document.events) for each in found[-3:-1]] == [0, 1]
    for each in (found[0], found[-1]):
        np.testing.assert_allclose(each.probabilities, scorer.score([each.document]), atol=1e-5)
    assert found[-1].background and len(found[-1].probabilities) > 10
    assert not found[-1].background & {name for r in found[-1].document.relations for name in (r.source, r.target)}


def test_far_pairs_are_read_from_separate_windows(make_scorer, corpus):
    scorer, text = make_scorer("roberta", "one-pass"), " ".join(document.text for document in corpus.documents[:4])
    [found] = find([Document("d", text, ())], scorer, EveryOtherWord(32, 1, (), Reach(3, 9, 40)), Monitor())
    gaps = np.diff(scorer.encoder.sentences(found.document)[found.document.pairs()])
    assert (gaps.min(), gaps.max()) == (3, 9)
    np.testing.assert_allclose(found.probabilities, scorer.score([found.document]), atol=1e-5)


def test_the_tagger_learns_the_related_events_with_their_types_and_lengths(make_scorer, corpus, tmp_path):
    def document(number, split):
        text, events = "", []
        for phrase in np.random.default_rng(number).choice(["gave up", "left", "was", "the", "of", "a"], 30):
            if phrase in ("gave up", "left", "was"):
                events.append(Event(f"e{len(events)}", len(text), len(text) + len(phrase), phrase[0]))
            text += f"{phrase} "
        related = [event.id for event in events if event.type != "w"]
        return Document(str(number), text, events, tuple(Relation(*p, "BEFORE") for p in pairwise(related)), split)

    scorer = make_scorer("roberta", "one-pass")
    documents = tuple(document(number, "train" if number else "dev") for number in range(20))
    train_tagger(replace(corpus, documents=documents), scorer, Monitor()).save(tmp_path)

    [found] = find([new := document(99, None)], scorer, Tagger.load(tmp_path), Monitor())
    assert [(e.start, e.end, e.type) for e in found.document.events] == [(e.start, e.end, e.type) for e in new.events]
    assert set(words_found(found)) == {"gave up", "left"}


def test_an_event_runs_on_over_inside_words_and_none_starts_with_one():
    tagger = Tagger(TAGS, 0, (), Reach())
    tagger.forward = lambda vectors: 10 * vectors
    tags = torch.tensor([INSIDE, RELATED, INSIDE, INSIDE, BACKGROUND, OUTSIDE, INSIDE, RELATED])
    assert [event[:3] for event in tagger.tag(torch.eye(TAGS)[tags])] == [(1, 3, True), (4, 4, False), (7, 7, True)]


@given(st.lists(st.integers(1, 90), min_size=1, max_size=20), st.integers(1, 3))
def test_windows_cover_the_text_and_hold_neighbouring_sentences_together(lengths, together):
    bounds = np.cumsum([0, *lengths])
    windows = read_all(Tokens(np.zeros(bounds[-1]), np.empty((0, 2)), bounds), together, 48, 120)
    assert (windows[0, 0], windows[-1, 1]) == (0, bounds[-1]) and np.diff(windows).max() <= 120
    assert (windows[1:, 0] <= windows[:-1, 1]).all() and (np.diff(windows, axis=0) > 0).all()
    for i in range(len(lengths) - together + 1):
        if max(lengths[i : i + together]) <= 120 // together:
            assert ((windows[:, 0] <= bounds[i]) & (bounds[i + together] <= windows[:, 1])).any()


def test_the_reach_is_that_of_the_training_pairs_and_bounds_the_pairs_of_an_endless_sentence():
    sentences = np.repeat(np.arange(50), 2)
    assert Reach.of([(sentences, Reach(2, 5).pairs(sentences))]) == Reach(2, 5)
    assert len(Reach().pairs(np.zeros(1000, dtype=int))) <= 1000 * Reach().events


def test_words_keep_their_accents_and_unspaced_scripts_are_read_by_character():
    assert WORD.findall("re-e\u0301lu 他走 a_b") == ["re", "e\u0301lu", "他", "走", "a", "b"]
