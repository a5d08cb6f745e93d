from itertools import combinations, product

import pytest

from gdllm_core.errors import InputError
from gdllm_core.labels import KNOWN, LabelSet

INTERVALS = list(combinations(range(4), 2))


def holds(meaning, source, target):
    found = ("<" if a < b else "=" if a == b else ">" for a, b in product(source, target))
    return all(wanted in ("?", sign) for wanted, sign in zip(meaning, found, strict=True))


@pytest.mark.parametrize("names", [KNOWN, ["BEFORE", "AFTER", "EQUAL"], ["CONTAINS", "DURING"]])
def test_a_label_holds_exactly_when_its_inverse_holds_backwards(names):
    labels = LabelSet.of(names)
    for meaning, inverse in zip(labels.meanings, labels.inverses, strict=True):
        if meaning:
            true = [(a, b) for a, b in product(INTERVALS, repeat=2) if holds(meaning, a, b)]
            backwards = [(a, b) for a, b in product(INTERVALS, repeat=2) if holds(labels.meanings[inverse], b, a)]
            assert true == backwards != []


def test_matres_labels_order_start_points():
    assert LabelSet.of(["BEFORE", "AFTER", "EQUAL", "VAGUE"]).meanings == ("<<??", ">?>?", "=<>?", None)


def test_declared_labels_survive_storage():
    labels = LabelSet.closed(["EARLIER", "COEX", "OTHER"], {"EARLIER": "AFTER", "COEX": "COEX"}, none="OTHER")
    assert (labels.names, labels.inverses, labels.vague) == (("AFTER", "COEX", "EARLIER", "OTHER"), (2, 1, 0, 3), 3)
    assert labels.meanings == (">>>>", None, "<<<<", None)
    assert LabelSet.load(labels.dump() | {"other": 1}) == labels


def test_a_label_has_one_inverse():
    with pytest.raises(InputError, match="AFTER cannot be the inverse of both BEFORE and EARLIER"):
        LabelSet.closed(["BEFORE", "EARLIER"], {"EARLIER": "AFTER"})


def test_a_version_1_model_keeps_the_inverses_it_was_trained_with():
    assert LabelSet.load({"labels": ["BEFORE", "AFTER", "OVERLAP"]}).inverses == (1, 0, None)
