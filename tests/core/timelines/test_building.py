from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.decoding.closure import Closure
from gdllm_core.documents import Relation
from gdllm_core.evaluation.raw_text import score_timelines
from gdllm_core.events.candidates import Candidates
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.labels import LabelSet
from gdllm_core.timelines.building import build_timeline
from gdllm_core.timelines.calibration import Calibration
from gdllm_core.timelines.lanes import Lanes
from gdllm_core.timelines.listing import listing
from gdllm_core.timelines.steps import steps_of
from tests.core.timelines.made import DENSE, STARTS, document_of, refiner, timeline_of

OPEN_TRIANGLE = {(0, 1): "AFTER", (1, 2): "AFTER", (0, 2): "VAGUE", (2, 3): "VAGUE", (3, 4): "BEFORE"}


def summary(timeline):
    return [(r.source, r.target, r.label, r.origin, r.direct) for r in timeline.relations]


def test_what_follows_is_inferred_and_what_is_unknown_stays_unordered():
    timeline = timeline_of("c b a x y z", OPEN_TRIANGLE)
    assert summary(timeline) == [
        ("e0", "e1", "AFTER", "predicted", True),
        ("e1", "e2", "AFTER", "predicted", True),
        ("e0", "e2", "AFTER", "inferred", False),
        ("e3", "e4", "BEFORE", "predicted", True),
    ]
    assert [link.probability for link in timeline.relations] == [0.7, 0.7, 0.1, 0.7]
    assert [[timeline.words(event) for event in thread] for thread in timeline.ordered()] == [[*"abc"], [*"xy"]]
    assert [event.id for event in timeline.unordered()] == ["e5"]
    assert [timeline.between("e2", other) for other in ("e0", "e4")] == ["BEFORE", None]
    assert [line.split()[:4] for line in listing(timeline).splitlines()[2:5:2]] == [
        ["2", "b", "after", "1"],
        ["In", "no", "known", "order"],
    ]


def test_pairs_that_were_asked_about_all_keep_the_systems_answer():
    timeline = timeline_of("c b a x y z", OPEN_TRIANGLE, asked=True)
    assert [link.label for link in timeline.relations] == list(OPEN_TRIANGLE.values())


def test_background_events_stay_off_the_timeline():
    timeline = timeline_of("a was b", {(0, 2): "BEFORE"}, background=frozenset({"e1"}))
    assert [event.id for event in timeline.events] == ["e0", "e2"]


def test_a_label_without_a_meaning_links_events_but_orders_none():
    timeline = timeline_of("a b", {(1, 0): "CAUSE"}, LabelSet.of(["CAUSE", "VAGUE"]))
    assert summary(timeline) == [("e1", "e0", "CAUSE", "predicted", True)]
    assert timeline.between("e0", "e1") is None and "cause 1" in listing(timeline)


@given(st.integers(0, 10**6), st.sampled_from([DENSE, STARTS]))
def test_the_direct_links_imply_the_others_and_the_listed_order_obeys_them_all(seed, labels):
    random = np.random.default_rng(seed)
    pairs = [pair for pair in combinations(range(8), 2) if random.random() < 0.7]
    probabilities = random.dirichlet([0.3] * len(labels), len(pairs)).astype(np.float32)
    timeline = build_timeline(Candidates(document_of("w " * 8, pairs), probabilities), refiner(labels), Calibration())

    meanings = dict(zip(labels.names, labels.meanings, strict=True))
    assert not Closure.of(
        np.array(timeline.pairs()), [meanings[r.label] for r in timeline.relations]
    ).contradictory.any()
    direct = [link for link in timeline.relations if link.direct]
    place = {name: i for thread in timeline.threads for i, name in enumerate(thread)}
    for link in timeline.relations:
        assert replace(timeline, relations=tuple(direct)).between(link.source, link.target) == link.label
        assert meanings[link.label][0] in ("=", "<" if place[link.source] < place[link.target] else ">")
    for link in direct if labels is STARTS else ():
        others = tuple(other for other in direct if other is not link)
        assert replace(timeline, relations=others).between(link.source, link.target) is None

    for thread in steps_of(timeline)[0]:
        dots = Lanes.of(thread).dots
        for row, step in enumerate(thread):
            for upper in (thread.index(note.other) for note in step.upwards()):
                assert dots[upper][0] not in [x for x, _ in dots[upper + 1 : row]]


def test_calibration_takes_overconfident_links_to_the_share_that_is_right(tmp_path):
    document = document_of("w " * 2000, [(i, i + 1) for i in range(0, 2000, 2)])
    gold = [replace(r, label="BEFORE" if i % 10 < 6 else "VAGUE") for i, r in enumerate(document.relations)]
    probabilities = np.tile(np.float32([0.97, 0.01, 0.01, 0.01]), (1000, 1))
    dev = ScoredPairs([replace(document, relations=tuple(gold))], STARTS, probabilities)
    Calibration.fit(dev, refiner(STARTS)).save(tmp_path)
    timeline = build_timeline(Candidates(document, probabilities), refiner(STARTS), Calibration.load(tmp_path))
    assert timeline.relations[0].probability == pytest.approx(0.6, abs=0.01)


def test_end_to_end_a_link_needs_both_its_events_and_its_label():
    timeline = timeline_of("a b c d e", {(0, 1): "BEFORE", (1, 2): "BEFORE", (2, 3): "BEFORE"})
    relations = Relation("e1", "e0", "AFTER"), Relation("e1", "e2", "VAGUE"), Relation("e0", "e2", "BEFORE")
    scores = score_timelines([(timeline, replace(document_of("a b c d e", []), relations=relations))], STARTS)
    assert (scores["events"]["precision"], scores["events"]["recall"]) == (3 / 5, 1)
    assert (scores["links"]["precision"], scores["links"]["recall"]) == (1 / 3, 1 / 2)
    assert scores["calibration_error"] == pytest.approx(0.2)
