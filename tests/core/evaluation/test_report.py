import pytest
from lxml import html

from gdllm_core.evaluation.report import write_report
from gdllm_core.labels import LabelSet
from tests.core.graph.synthetic import noisy_pairs, run_stages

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
