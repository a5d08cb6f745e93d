import numpy as np

from gdllm_core.decoding import placement
from gdllm_core.decoding.intervals import relations_in
from tests.core.decoding.brute_force import some_pairs, timelines


def total(timeline, pairs, scores):
    return scores[range(len(pairs)), relations_in(timeline, pairs)].sum()


def test_the_search_ends_where_no_single_event_has_a_better_place(monkeypatch):
    monkeypatch.setattr(placement, "SWEEPS", 50)
    random = np.random.default_rng(0)
    for _ in range(15):
        pairs = some_pairs(4, random)
        scores, start = random.random((len(pairs), 13)), random.choice(timelines(4)).astype(float)
        found = placement.improve(start, pairs, scores)
        reached = total(found, pairs, scores)
        assert reached >= total(start, pairs, scores) and (found[:, 0] < found[:, 1]).all()

        ranks = 3.0 * np.unique(found, return_inverse=True)[1] + 2
        for event in range(4):
            for ranks_tried in np.transpose(np.triu_indices(int(ranks.max()) + 3, 1))[::3]:
                moved = ranks.copy()
                moved[event] = ranks_tried
                assert total(moved, pairs, scores) <= reached + 1e-6


def test_an_event_fits_into_a_gap_that_floating_point_cannot_divide():
    pairs, start = np.array([[0, 2], [2, 1]]), np.array([[0, 1], [np.nextafter(1, 2), 2], [-1, 6]])
    found = placement.improve(start, pairs, np.eye(13)[[0, 0]])  # both want BEFORE
    assert (np.diff(found[[0, 2, 1]].ravel()) > 0).all()
