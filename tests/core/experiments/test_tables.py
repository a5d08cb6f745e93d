import csv

import numpy as np

from gdllm_core.experiments.charts import bars, draw
from gdllm_core.experiments.estimates import Estimate
from gdllm_core.experiments.page import Plot, Section, write_page
from gdllm_core.experiments.tables import Table

SCORE = Estimate(np.array([0.6, 0.62, 0.64]), np.linspace(0.5, 0.7, 201))
NASTY = "=1+1 <b>$\\alpha_{$ & 事件"
TABLE = Table(
    "t",
    "5% of it",
    [{"Corpus": "c", "System": NASTY, "F1": SCORE, "p": 0.0123}, {"Corpus": "c", "System": "b", "Pairs": 1427}],
    intervals=["F1"],
    decimals={"p": 3},
)


def test_cells_show_the_spread_and_the_interval():
    assert TABLE.header() == ["Corpus", "System", "F1", "95% interval", "p", "Pairs"]
    assert TABLE.groups() == {"c": [[NASTY, "62.0 ± 2.0", "50.5 to 69.5", "0.012", "-"], ["b", "-", "-", "-", "1,427"]]}


def test_csv_holds_numbers_and_no_formula():
    first, second = csv.DictReader(TABLE.csv().splitlines())
    assert [float(first[name]) for name in ("F1", "F1 sd", "F1 low", "F1 high")] == [62, 2, 50.5, 69.5]
    assert (first["System"], second["Pairs"], second["F1"]) == (f"'{NASTY}", "1427", "")


def test_latex_is_escaped():
    latex = TABLE.latex()
    assert r"=1+1 \textless{}b\textgreater{}\$\textbackslash{}alpha\_\{\$ \& 事件 & 62.0 $\pm$ 2.0 &" in latex
    assert r"\caption{5\% of it}" in latex


def test_names_stay_text_in_the_page_and_its_figures(tmp_path):
    svg = draw({NASTY: None}, lambda axes, _: bars(axes, [NASTY], {NASTY: [SCORE]}, "F1"))
    empty = Section("Left out", "", [Table("empty", "", [])])
    write_page(NASTY, [Section("s", "", [TABLE, Plot("f", NASTY, svg)]), empty], {"model": NASTY}, tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<b>" not in page
    assert "Left out" not in page
    assert svg.decode().count("&lt;b&gt;$\\alpha_{$ &amp; 事件") == 3
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["f.svg", "t.csv", "t.tex"]
