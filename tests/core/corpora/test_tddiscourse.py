from collections import Counter

import pytest

from gdllm_core.corpora.catalog import load_corpus

pytestmark = pytest.mark.usefixtures("real_corpora")


@pytest.mark.parametrize(
    ("name", "pairs", "skipped"),
    [
        ("tddman", [3975, 650, 1500], {"unknown event": 13, "repeated pair": 12}),
        ("tddauto", [32607, 1435, 4258], {}),
    ],
)
def test_every_published_row_is_a_pair_or_is_reported(name, pairs, skipped):
    corpus = load_corpus(name)
    assert [split["pairs"] for split in corpus.summary()["splits"].values()] == pairs
    assert Counter(item.reason.partition(":")[0] for item in corpus.skipped if item.file.endswith(".tsv")) == skipped
    assert corpus.labels.names == ("BEFORE", "AFTER", "INCLUDES", "IS_INCLUDED", "SIMULTANEOUS")
