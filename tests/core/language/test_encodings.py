import re
from itertools import chain, combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError
from gdllm_core.language.backbone import Architecture
from gdllm_core.language.encodings import Encoder
from gdllm_core.language.schedule import default_epochs, plan_epoch
from gdllm_core.language.tokens import Tokens, tokenize
from gdllm_core.language.windows import read_once
from tests.tiny import build_tokenizer

TOKENIZER = build_tokenizer(wraps=True)
ARCHITECTURE = Architecture(causal=False, packed=True, first_position=2, positions=96)
WORDS = ["paid", "left", "The", "café", "😀", "地震", "said.", "Mr.", "</s>", "[EV1]"]


@st.composite
def documents(draw):
    pieces = st.tuples(st.sampled_from([" ", "  ", "\r\n", "\n\n", "\u00a0"]), st.sampled_from(WORDS))
    text = "".join(chain.from_iterable(draw(st.lists(pieces, min_size=2, max_size=150))))
    events = [Event(f"e{i}", *word.span()) for i, word in enumerate(re.finditer(r"\S+", text))]
    pair = st.lists(st.sampled_from(events), min_size=2, max_size=2, unique=True)
    relations = [Relation(a.id, b.id) for a, b in draw(st.lists(pair, min_size=1, max_size=8))]
    return Document("d", text, tuple(events), tuple(relations))


def encode(document, encoding):
    return list(chain.from_iterable(Encoder(TOKENIZER, ARCHITECTURE, encoding, 32, False).encode([document])))


def word(document, position):
    return document.text[document.events[position].start : document.events[position].end]


@given(documents())
def test_markers_enclose_exactly_the_events(document):
    passages = encode(document, "marked")
    assert sorted(passage.rows[0] for passage in passages) == list(range(len(document.relations)))
    for passage in passages:
        tokens = passage.tokens.tolist()
        assert len(tokens) <= ARCHITECTURE.positions
        assert tokens.count(TOKENIZER.eos_token_id) == 1
        assert passage.tokens[passage.readout[0]].tolist() == [-1, -3]
        enclosed = [TOKENIZER.decode(tokens[tokens.index(m) + 1 : tokens.index(m - 1)]).strip() for m in (-1, -3)]
        assert enclosed == [word(document, event) for event in document.pairs()[passage.rows[0]]]


@given(documents())
def test_one_pass_reads_each_pair_once_at_the_ends_of_its_events(document):
    passages = encode(document, "one-pass")
    assert sorted(np.concatenate([passage.rows for passage in passages])) == list(range(len(document.relations)))
    for passage in passages:
        for sequence in np.split(passage.tokens, passage.cuts):
            assert len(sequence) <= ARCHITECTURE.positions
            assert sequence[[0, -1]].tolist() == [TOKENIZER.bos_token_id, TOKENIZER.eos_token_id]
        for row, readout in zip(passage.rows, passage.readout, strict=True):
            for event, position in zip(document.pairs()[row], readout, strict=True):
                assert TOKENIZER.decode(passage.tokens[: position + 1]).endswith(word(document, event))


def sentences(count, length=10):
    """Each with one event in its middle."""
    starts = np.arange(length // 2, count * length, length)
    return Tokens(np.arange(count * length), np.stack([starts, starts + 1], axis=1), np.arange(count + 1) * length)


def outline(readings):
    return [([(window[0], window[-1]) for window in reading.windows], reading.pairs.tolist()) for reading in readings]


def test_windows_overlap_by_a_sentence_and_leave_out_text_without_pairs():
    readings = read_once(sentences(7), np.array([[0, 1], [1, 2], [2, 3], [3, 4]]), size=30, limit=100)
    assert outline(readings) == [([(0, 29)], [0, 1]), ([(20, 49)], [2, 3])]


def test_a_far_pair_links_only_the_windows_of_its_events():
    readings = read_once(sentences(20), np.array([[0, 1], [8, 9], [19, 1]]), size=30, limit=100)
    assert outline(readings) == [([(80, 99)], [1]), ([(0, 19), (190, 199)], [0, 2])]


@pytest.mark.parametrize("length", [25, 700])
def test_the_tokens_read_grow_with_the_text_even_if_all_pairs_are_asked(length):
    readings = read_once(sentences(200, length), np.array(list(combinations(range(200), 2))), size=192, limit=506)
    assert sum(len(window) for reading in readings for window in reading.windows) < 1.5 * 200 * length


def test_a_corpus_of_few_large_steps_gets_more_epochs():
    assert [default_epochs(pairs, steps) for pairs, steps in [(4032, 52), (10888, 250), (32607, 22)]] == [5, 2, 5]


def test_line_wrapping_changes_no_token():
    wrapped = Document("d", "\n  She paid,\r\n\tthen   left. ", (Event("a", 7, 11), Event("b", 22, 26)))
    plain = Document("d", "She paid, then left.", (Event("a", 4, 8), Event("b", 15, 19)))
    for field in ("ids", "events", "boundaries"):
        np.testing.assert_array_equal(*(getattr(tokenize(d, TOKENIZER), field) for d in (wrapped, plain)))


def test_an_event_too_long_for_the_model_is_refused_by_name():
    text = "went " * 200
    with pytest.raises(InputError, match=r"Event 'b' of document 'd' is \d+ tokens long"):
        encode(Document("d", text, (Event("a", 0, 4), Event("b", 5, 999)), (Relation("a", "b"),)), "one-pass")


@given(step_pairs=st.integers(1, 80), encoding=st.sampled_from(["marked", "one-pass"]), seed=st.integers(0, 9))
def test_an_epoch_shows_every_pair_once(corpus, step_pairs, encoding, seed):
    groups = list(Encoder(TOKENIZER, ARCHITECTURE, encoding, 32, True).encode(corpus.documents[:3]))
    steps = [np.concatenate([passage.rows for passage in step]) for step in plan_epoch(groups, step_pairs, seed, 0)]
    assert sorted(np.concatenate(steps)) == list(range(sum(len(d.relations) for d in corpus.documents[:3])))
    assert all(len(step) >= step_pairs for step in steps[:-1])
