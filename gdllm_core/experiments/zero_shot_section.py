"""The paper's Figure 5: scores without any training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from gdllm_core.experiments.charts import COLOURS, draw
from gdllm_core.experiments.comparison import headline, paired_test
from gdllm_core.experiments.estimates import Answers
from gdllm_core.experiments.findings import Findings
from gdllm_core.experiments.page import Plot, Section
from gdllm_core.experiments.tables import Cell, Table
from gdllm_core.pair_table import NO_ANSWER

GAIN = "Gain over prompted"


def zero_shot(findings: Sequence[Findings]) -> Section:
    def paint(axes: Axes, found: Findings) -> None:
        for i, (name, answers, _) in enumerate(_systems(found)):
            score = answers.scores.micro_f1
            axes.barh(name, 100 * score.mean, 0.65, color=COLOURS[(i - 1) % 2] if i else COLOURS[-1])
            low, high = score.interval
            axes.hlines(i, 100 * low, 100 * high, color="#333", linewidth=0.8)
            axes.annotate(f"{100 * score.mean:.1f}", (100 * high + 1, i), va="center")
        axes.invert_yaxis()
        axes.grid(False)
        axes.set(xlabel="Micro-F1", xlim=(0, 105))

    panels = {found.corpus: found for found in findings if found.zero_shot}
    rows: list[dict[str, Cell]] = [
        {"Corpus": corpus, "System": name, **headline(answers), **more}
        for corpus, found in panels.items()
        for name, answers, more in _systems(found)
    ]
    height = 0.8 + 0.55 * max(len(found.zero_shot) + 0.5 for found in findings)
    return Section(
        "Zero-shot (Figure 5)",
        "An untuned model is shown each pair's sentences with the two events marked. A local model answers with its "
        "likeliest label; a hosted one writes a reply, which counts as “no relation” unless it names exactly one "
        "label. Zero-GDLLM passes those answers through one graph attention layer whose parameters are fixed by hand. "
        "No label of the corpus is used.",
        [
            Plot("zero-shot", "Micro-F1 without training.", draw(panels, paint, 1, height)),
            Table("zero-shot", "Zero-shot. The gain is paired.", rows, 1, ["Micro-F1", GAIN], {"p": 3}),
        ]
        if panels
        else [],
    )


def _systems(found: Findings) -> Iterator[tuple[str, Answers, dict[str, Cell]]]:
    any_answers = found.zero_shot[0].prompted
    constant = np.full_like(any_answers.predicted, found.labels.names.index(found.majority))
    yield f"Always {found.majority}", replace(any_answers, predicted=constant), {}
    for run in found.zero_shot:
        unparseable = int((run.prompted.predicted == NO_ANSWER).sum())
        yield f"{run.model}, prompted", run.prompted, {"Unparseable": unparseable}
        yield f"{run.model}, Zero-GDLLM", run.refined, paired_test(run.refined, run.prompted, GAIN)
