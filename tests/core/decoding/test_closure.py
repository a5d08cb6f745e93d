import numpy as np
import pytest

from gdllm_core.decoding import windows
from gdllm_core.decoding.closure import Closure
from gdllm_core.decoding.intervals import RELATIONS, relations_in
from gdllm_core.labels import KNOWN
from tests.core.decoding.brute_force import CORNERS, MATRES, holds, models, point_order, some_pairs, timelines

MEANINGS = sorted({*filter(None, [*(d.meaning for d in KNOWN.values()), *MATRES.meanings])}) + [None] * 3


def test_the_thirteen_relations_are_read_off_a_timeline_and_reverse_into_their_inverses():
    found = [relations_in(times.astype(float), np.array([[0, 1], [1, 0]])) for times in timelines(2)]
    assert sorted(forward for forward, _ in found) == list(range(13))
    for times, (forward, backward) in zip(timelines(2), found, strict=True):
        assert holds(times[None], (0, 1), RELATIONS[forward]).all() and forward + backward == 12


@pytest.mark.parametrize("window", [1, 300])
def test_the_closure_agrees_with_trying_every_timeline(window, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_EVENTS", window)
    random = np.random.default_rng(0)
    for _ in range(150):
        pairs = some_pairs(4, random, random.uniform(0.6, 1))
        meanings = np.array(MEANINGS)[random.integers(len(MEANINGS), size=len(pairs))]
        closure = Closure.of(pairs, meanings)
        assert closure.contradictory.any() == (len(models(4, pairs, meanings)) == 0)

        kept, essential = ~closure.contradictory, closure.reduced & ~closure.contradictory
        possible = models(4, pairs[kept], meanings[kept])
        assert len(models(4, pairs[essential], meanings[essential])) == len(possible) > 0
        for pair, meaning, known, aside in zip(pairs, meanings, closure.known, closure.contradictory, strict=True):
            signs = [set(np.sign(possible[:, pair[0], a] - possible[:, pair[1], b])) for a, b in CORNERS]
            assert known == "".join("=><"[found.pop()] if len(found) == 1 else "?" for found in signs)
            assert holds(possible, pair, meaning).any() != aside


@pytest.mark.parametrize("seed", range(6))
def test_chains_are_followed_into_later_windows_and_back(seed, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_EVENTS", 3)
    random = np.random.default_rng(seed)
    pairs = np.concatenate([some_pairs(50, random, reach=4), some_pairs(50, random, 0.005)])
    meanings = np.array(["<<<<", ">>>>", "<<>>", "=<>=", None, None])[random.integers(6, size=len(pairs))]
    closure = Closure.of(pairs, meanings)
    order = point_order(pairs[~closure.contradictory], meanings[~closure.contradictory])
    signs = {(0, 0): "?", (1, 1): "=", (2, 0): "<", (0, 2): ">"}
    points = [[(2 * i + a, 2 * j + b) for a, b in CORNERS] for i, j in pairs]
    assert closure.known == ["".join(signs[order[p, q], order[q, p]] for p, q in four) for four in points]


def test_windows_stay_small_on_a_long_document_with_nearby_pairs_and_a_few_far_ones():
    near = [(i, i + step) for i in range(5000) for step in (1, 2, 3)]
    found = list(windows.windows(np.array([*near, *((0, i) for i in range(4, 5000)), (7, 4900)])))
    assert max(window.pairs.max() for window in found) < windows.WINDOW_EVENTS + 5
    assert sorted(np.concatenate([window.rows for window in found])) == list(range(len(near) + 4997))
