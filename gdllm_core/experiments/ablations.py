"""What each part of the system adds: the paper's Tables 2 to 4 and Figures 4 and 7."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from gdllm_core.experiments.charts import bars, curves, draw
from gdllm_core.experiments.comparison import headline, paired_test
from gdllm_core.experiments.distances import ByDistance, paint_distances
from gdllm_core.experiments.estimates import Answers, Estimate
from gdllm_core.experiments.findings import Findings, System
from gdllm_core.experiments.page import Plot, Section
from gdllm_core.experiments.published import reported
from gdllm_core.experiments.tables import Cell, Table
from gdllm_core.experiments.variants import ABLATIONS, EDGES, LAYERS, NETWORKS, NO_GD, RELATIONAL, architecture

MINORITY_SHARE = 0.1
MOST_MINORITIES = 5
GAIN = "Gain over w/o GD"


def ablations(findings: Sequence[Findings]) -> Section:
    rows: list[dict[str, Cell]] = [
        {**group, "Variant": name, **headline(answers)}
        | ({} if answers is system.variants[NO_GD] else paired_test(answers, system.variants[NO_GD], GAIN))
        for _, system, group in systems(findings)
        for name, answers in _ablated(system).items()
    ]
    return Section(
        "Ablations (Tables 2 and 3)",
        "“full” is the paper's graph: two attention layers, with the language model's probabilities on an edge between "
        "every two events. “w/o LP” is that graph without the language model, “w/o GD” the language model without a "
        "graph, and “w/o PI” the graph given only each pair's likeliest label. “relational” is GDLLM's own graph.",
        [
            Table(
                "ablations", "Ablations. Gains are paired, and p is two-sided.", rows, 2, ["Micro-F1", GAIN], {"p": 3}
            ),
            reported("ablations", "Model", "Micro-F1.", findings),
        ],
    )


def by_distance(findings: Sequence[Findings]) -> Section:
    found = [(group, ByDistance.of(_ablated(system))) for _, system, group in systems(findings)]
    rows = [row for group, scores in found for row in scores.rows(group, "Variant")]
    figure = draw({title(group): scores for group, scores in found}, paint_distances)
    return Section(
        "Ablations by distance (Table 4)",
        "The distance of a pair is the number of other events between its two.",
        [
            Plot("ablations-by-distance", "Micro-F1 by distance.", figure),
            Table("ablations-by-distance", "Micro-F1 and test pairs by distance.", rows, 2),
            reported("distances", "Variant", "Micro-F1 by distance, with Llama-3.1-8B.", findings),
        ],
    )


def minority_classes(findings: Sequence[Findings]) -> Section:
    def scores(found: Findings, answers: Answers) -> dict[str, Estimate]:
        micro, macro = answers.scores.micro_f1, answers.scores.macro_f1
        rare = {found.labels.names[label]: answers.scores.label_f1(label) for label in _minorities(found)}
        return {"Micro-F1": micro, "Macro-F1": macro, "Gap": micro - macro, **rare}

    def paint(axes: Axes, variants: Mapping[str, Mapping[str, Estimate]]) -> None:
        ticks = list(next(iter(variants.values())))
        bars(axes, ticks, {name: list(row.values()) for name, row in variants.items()}, "F1")

    measured = [
        (group, {name: scores(found, answers) for name, answers in _ablated(system).items()})
        for found, system, group in systems(findings)
    ]
    rows: list[dict[str, Cell]] = [
        {**group, "Variant": name, **row} for group, variants in measured for name, row in variants.items()
    ]
    figure = draw({title(group): variants for group, variants in measured}, paint, columns=1, height=2.3)
    return Section(
        "Minority classes (Figure 4)",
        "The gap is micro-F1 minus macro-F1. A minority class holds under a tenth of the corpus's pairs. With so few "
        "test pairs, its F1 is uncertain.",
        [
            Plot("minority-classes", "Micro-F1, macro-F1, their gap, and the F1 of each minority class.", figure),
            Table("minority-classes", "The same in figures.", rows, 2),
        ],
    )


def architectures(findings: Sequence[Findings]) -> Section:
    def paint(axes: Axes, system: System) -> None:
        alone = system.variants[NO_GD].scores.micro_f1
        gains = {name: [score - alone for score in row] for name, row in _architectures(system).items()}
        curves(axes, [str(layers) for layers in LAYERS], gains, "Micro-F1 gain over w/o GD")
        axes.axhline(0, color="#333", linewidth=0.8)
        axes.set_xlabel("Layers")

    columns = [f"{layers} layer{'s' * (layers > 1)}" for layers in LAYERS]
    rows: list[dict[str, Cell]] = [
        {**group, "Network": name, **dict(zip(columns, row, strict=True))}
        for _, system, group in systems(findings)
        for name, row in _architectures(system).items()
    ]
    figure = draw({title(group): system for _, system, group in systems(findings)}, paint)
    return Section(
        "GAT against GCN (Figure 7)",
        "“All edges” joins every two events of a document, and “scored edges” only the pairs that the language model "
        "scored. The plot shows each network's paired gain over the language model alone.",
        [Plot("architectures", "Gain by depth.", figure), Table("architectures", "Micro-F1.", rows, 2)],
    )


def systems(findings: Sequence[Findings]) -> Iterator[tuple[Findings, System, dict[str, str]]]:
    """Each system on each corpus, with the cells that name it in a table."""
    for found in findings:
        for system in found.systems:
            yield found, system, {"Corpus": found.corpus, "System": system.name}


def title(group: Mapping[str, str]) -> str:
    return f"{group['System']} on {group['Corpus']}"


def _ablated(system: System) -> dict[str, Answers]:
    return {name: system.variants[variant] for variant, name in (ABLATIONS | {RELATIONAL: RELATIONAL}).items()}


def _architectures(system: System) -> dict[str, list[Estimate]]:
    return {
        f"{network.upper()}, {edges} edges": [
            system.variants[architecture(network, layers, edges)].scores.micro_f1 for layers in LAYERS
        ]
        for network, edges in product(NETWORKS, EDGES)
    }


def _minorities(found: Findings) -> list[int]:
    """Those that the test set has. If no label is rare, the rarest."""
    gold = found.systems[0].variants[NO_GD].gold
    tested = [int(label) for label in np.unique(gold) if label != found.labels.vague]
    tested.sort(key=lambda label: -found.label_counts[label])
    rare = [label for label in tested if found.label_counts[label] < MINORITY_SHARE * sum(found.label_counts)]
    return rare[:MOST_MINORITIES] or tested[-1:]
