from collections import Counter
from itertools import permutations

import pytest

from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.labels import INVERSES


def buckets(corpus):
    counts = Counter(min(distance, 6) for document in corpus.split("test") for distance in document.distances())
    return [counts[bucket] for bucket in range(7)]


def counts(corpus):
    splits = corpus.summary()["splits"]
    return {name: [split["documents"], split["pairs"], *split["labels"].values()] for name, split in splits.items()}


@pytest.mark.usefixtures("real_corpora")
def test_tbdense_has_the_published_counts():
    corpus = load_corpus("tbdense")
    assert counts(corpus) == {
        "train": [22, 4032, 808, 674, 206, 273, 59, 2012],
        "dev": [5, 629, 156, 172, 14, 21, 12, 254],
        "test": [9, 1427, 384, 274, 56, 53, 22, 638],
    }
    assert buckets(corpus) == [297, 269, 229, 181, 142, 106, 203]


@pytest.mark.usefixtures("real_corpora")
def test_matres_has_the_published_counts():
    corpus = load_corpus("matres")
    assert counts(corpus) == {
        "train": [234, 10888, 5509, 3672, 377, 1330],
        "dev": [21, 1852, 953, 635, 63, 201],
        "test": [20, 837, 424, 269, 31, 113],
    }
    assert buckets(corpus) == [191, 183, 142, 113, 81, 52, 75]


def test_the_sample_is_consistent_and_says_what_it_is():
    corpus = load_corpus("sample")
    assert "model-labelled" in corpus.notes[0]
    assert all(all(split["labels"].values()) for split in corpus.summary()["splits"].values())
    for document in corpus.documents:
        assert all(document.text[event.start : event.end].replace("-", "").isalpha() for event in document.events)
        label = {(r.source, r.target): r.label for r in document.relations}
        label |= {(target, source): INVERSES[name] for (source, target), name in label.items()}
        for a, b, c in permutations([event.id for event in document.events], 3):
            if label[a, b] == label[b, c] != "VAGUE":
                assert label[a, c] == label[a, b]
