import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.documents import Document, Event, Relation
from gdllm_core.labels import LabelSet
from gdllm_core.zero_shot.fixed_graph import refine
from gdllm_core.zero_shot.prompts import prompts

LABELS = LabelSet(("BEFORE", "AFTER", "EQUAL", "VAGUE"))
TEXT = "She paid, then left.  Rain fell all\r\nnight. The river rose. Nobody slept."


def document(text, *pairs):
    events = [Event(word[0], *word.span()) for word in re.finditer(r"\w+", text)]
    return Document("d", text, tuple(events), tuple(Relation(*pair) for pair in pairs))


def excerpts(document):
    return [prompt.partition("Text: ")[2] for prompt in prompts([document], LABELS)]


def test_a_prompt_shows_the_two_sentences_and_marks_the_source_as_ev1():
    assert excerpts(document(TEXT, ("paid", "left"), ("fell", "left"), ("paid", "rose"))) == [
        "She [EV1] paid [/EV1], then [EV2] left [/EV2].",
        "She paid, then [EV2] left [/EV2]. Rain [EV1] fell [/EV1] all night.",
        "She [EV1] paid [/EV1], then left. … The river [EV2] rose [/EV2].",
    ]


@given(st.lists(st.integers(0, 599), min_size=2, max_size=2, unique=True), st.sampled_from([" ", ". ", "\n\n"]))
def test_both_events_are_marked_and_the_prompt_stays_short(positions, separator):
    source, target = (f"Word{i}" for i in positions)
    [excerpt] = excerpts(document(separator.join(f"Word{i}" for i in range(600)), (source, target)))
    assert f"[EV1] {source} [/EV1]" in excerpt
    assert f"[EV2] {target} [/EV2]" in excerpt
    assert len(excerpt) < 1700


def test_the_fixed_graph_settles_a_doubtful_pair_from_its_neighbours_in_either_direction():
    sure, doubtful = [0.97, 0.01, 0.01, 0.01], [0.3, 0.4, 0.1, 0.2]
    chain = [("a", "b"), ("b", "c")]
    forwards = refine(document("a b c", *chain, ("a", "c")), np.array([sure, sure, doubtful]), LABELS)
    backwards = refine(document("a b c", *chain, ("c", "a")), np.array([sure, sure, [0.4, 0.3, 0.1, 0.2]]), LABELS)
    assert forwards.argmax(axis=1).tolist() == [0, 0, 0]
    np.testing.assert_allclose(backwards[2], forwards[2, [1, 0, 2, 3]], rtol=1e-5)
