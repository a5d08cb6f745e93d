from dataclasses import replace
from itertools import chain

import numpy as np
import torch

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import Relation
from gdllm_core.labels import LabelSet
from gdllm_core.language.lessons import Lessons

OTHER = LabelSet.closed(["AFTER", "EQUAL"])


def other_corpus(documents):
    relations = Relation("e1", "e2", "AFTER"), Relation("e2", "e1", "BEFORE"), Relation("e1", "e1", "EQUAL")
    return Corpus("other", OTHER, tuple(replace(document, relations=relations) for document in documents))


def logits_of(scorer, lessons):
    logits = torch.zeros(len(lessons.gold), len(lessons.owners))
    for batch in scorer.batches(chain.from_iterable(scorer.encoder.encode(lessons.documents))):
        logits[batch.rows] = scorer(batch).detach()
    return logits


def test_a_shared_text_is_read_once_and_each_pair_keeps_its_events_and_label(corpus):
    first, second = corpus.documents[:2]
    lessons = Lessons.of([first], corpus.labels, [other_corpus([second, first])])
    assert [document.text for document in lessons.documents] == [first.text, second.text]
    names = [*corpus.labels.names, *OTHER.names]
    added = ["AFTER", "BEFORE", "EQUAL"]
    assert [names[i] for i in lessons.gold] == [*(relation.label for relation in first.relations), *added, *added]
    joined = lessons.documents[0]
    spans = [(joined.events[i].start, joined.events[j].start) for i, j in joined.pairs()]
    e1, e2 = (event.start for event in first.events[:2])
    assert spans[-3:] == [(e1, e2), (e2, e1), (e1, e1)]
    assert spans[:-3] == [(first.events[i].start, first.events[j].start) for i, j in first.pairs()]


def test_a_pair_competes_only_within_its_own_corpuss_labels(corpus):
    lessons = Lessons.of(corpus.documents[:1], corpus.labels, [other_corpus(corpus.documents[:1])])
    logits = torch.zeros(2, len(lessons.owners), requires_grad=True)
    loss = lessons.loss(logits, np.array([0, len(lessons.gold) - 1]))
    loss.backward()
    assert np.isclose(loss.item(), np.log(len(corpus.labels)) + 0.5 * np.log(len(OTHER)))
    assert torch.equal(logits.grad != 0, torch.stack([lessons.owners == 0, lessons.owners == 1]))


def test_auxiliary_outputs_change_no_answer_and_turn_round_with_their_pair(make_scorer, corpus):
    scorer, documents = make_scorer("roberta", "one-pass"), corpus.documents[:1]
    before = scorer.score(documents)
    scorer.also_answer([OTHER])
    np.testing.assert_allclose(scorer.score(documents), before, atol=1e-6)
    forwards, backwards, to_date = logits_of(scorer, Lessons.of([], corpus.labels, [other_corpus(documents)]))[:, -3:]
    torch.testing.assert_close(forwards, backwards[list(OTHER.inverses)])
    assert abs(to_date[0] - to_date[1]) > 1e-3  # An event can be before the date without being after it.


def test_starting_from_another_scorer_matches_labels_by_name(make_scorer, corpus, tmp_path):
    earlier, later = make_scorer("roberta", "one-pass"), make_scorer("roberta", "one-pass", OTHER)
    earlier.save(tmp_path)
    for weight in later.trainable().values():
        torch.nn.init.normal_(weight)
    later.start_from(tmp_path)
    theirs, ours = (np.log(scorer.score(corpus.documents[:1])) for scorer in (earlier, later))
    np.testing.assert_allclose(ours[:, 0] - ours[:, 1], theirs[:, 0] - theirs[:, 1], atol=1e-4)


def test_masking_hides_only_text_and_only_from_an_encoder(make_scorer, corpus):
    for kind, encoding, share in [("roberta", "one-pass", 1), ("roberta", "marked", 1), ("llama", "one-pass", 0)]:
        encoder = make_scorer(kind, encoding).encoder
        passage = next(encoder.encode(corpus.documents))[0]
        hidden = encoder.masked(passage, 1, np.random.default_rng(0)).tokens != passage.tokens
        assert np.array_equal(hidden, (passage.tokens > 2) & bool(share))
