import numpy as np
import pytest
from lxml import html

from gdllm_cli.tables import print_scores
from gdllm_core.evaluation.report import write_report
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.labels import LabelSet
from tests.core.graph.synthetic import LABELS, document, noisy_pairs, run_stages

MARKUP = "<SCRIPT>1</SCRIPT>"


@pytest.fixture(scope="module")
def metrics(tmp_path_factory):
    return run_stages(noisy_pairs(LabelSet(("BEFORE", "VAGUE", MARKUP))), tmp_path_factory.mktemp("run"), kind="none")


def render(metrics, settings, folder):
    write_report(metrics, settings, folder / "new" / "report.html")
    return html.parse(folder / "new" / "report.html")


def rows(page, heading):
    table = page.xpath(f"//h2[.='{heading}']/following::table")[0]
    return [[cell.text_content() for cell in row] for row in table.xpath("tbody/tr")]


def test_the_page_shows_the_metrics(metrics, tmp_path):
    page = render(metrics | {"seconds": {"finetune": 1234.56}}, {"graph.edges": "scored"}, tmp_path)
    systems, test = (metrics, metrics["language_model"], metrics["majority"]), metrics["test"]

    assert [row[1] for row in rows(page, "Scores")[1:4]] == [f"{100 * s['test']['micro_f1']:.1f}" for s in systems]
    assert [row[:2] for row in rows(page, "By distance")] == [
        [b["distance"], str(b["pairs"])] for b in test["by_distance"]
    ]
    assert rows(page, "By distance")[-1][2:] == ["-"] * 5
    assert len(page.xpath("//svg/rect")) == 3 * sum(bucket["pairs"] > 0 for bucket in test["by_distance"])
    assert [row[4] for row in rows(page, "By label")] == [f"{100 * s['f1']:.1f}" for s in test["per_class"].values()]
    assert [list(map(int, row[1:])) for row in rows(page, "Confusion matrix")] == test["confusion"]["counts"]
    for text in (metrics["graph"]["reason"], "A note.", "1,234.6 s", "graph.edges"):
        assert text in page.getroot().text_content()


def test_the_page_loads_nothing_and_escapes_what_users_wrote(metrics, tmp_path):
    page = render(metrics | {"corpus": MARKUP, "notes": [MARKUP]}, {"model": MARKUP}, tmp_path)
    assert page.xpath("//script | //*[@src or @href]") == []
    assert page.findtext(".//h1") == f"GDLLM on {MARKUP}"


@pytest.fixture(scope="module")
def far(tmp_path_factory):
    """A cycle of three in each document, and pairs up to 28 events apart."""
    pairs = [(0, 1, "BEFORE"), (1, 2, "BEFORE"), (0, 2, "BEFORE"), *((0, j, "BEFORE") for j in range(3, 30))]
    documents = [document([None] * 30, [*pairs, (3, 4, "AFTER")], name, name) for name in ("train", "dev", "test")]
    probabilities = np.float32([[0.9, 0.1, 0, 0]] * 2 + [[0.4, 0.6, 0, 0]] + [[0.9, 0.1, 0, 0]] * 28)
    scored = ScoredPairs(documents, LABELS, np.tile(probabilities, (3, 1)))
    return run_stages(scored, tmp_path_factory.mktemp("far"), kind="none")


def test_decoding_and_long_distances_are_shown_on_the_page_and_in_the_terminal(far, tmp_path, capsys):
    page = render(far, {}, tmp_path)
    assert rows(page, "Consistency")[1][:4] == ["System", "1", "1 → 0", "93.5 → 96.8"]
    buckets = [["6+", "23"], ["6-10", "5"], ["11-20", "10"], ["21-40", "8"]]
    assert [row[:2] for row in rows(page, "By distance")[6:]] == buckets
    assert len(page.xpath("//svg/rect")) == 3 * 9

    print_scores(far)
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["Contradictions", *["1", "->", "0"] * 2] in lines
    assert all(bucket in [line[:2] for line in lines] for bucket in buckets)


@pytest.mark.parametrize("unlabelled", [["test"], ["test", "dev"]])
def test_a_split_without_labels_shows_no_scores(far, unlabelled, tmp_path, capsys):
    metrics = far | dict.fromkeys(unlabelled)
    print_scores(metrics)
    for text in (render(metrics, {}, tmp_path).getroot().text_content(), capsys.readouterr().out):
        assert "no test scores" in text and "test pairs" not in text
        assert ("31 dev pairs" in text) == ("96.8" in text) == ("dev" not in unlabelled)
