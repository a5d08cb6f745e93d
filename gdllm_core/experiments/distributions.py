"""Labels, probabilities and pair representations: the paper's Figures 1b, 3 and 6."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from matplotlib.axes import Axes

from gdllm_core.evaluation.metrics import relation_mask
from gdllm_core.experiments.ablations import systems, title
from gdllm_core.experiments.charts import COLOURS, MARKERS, draw
from gdllm_core.experiments.estimates import Answers, Values
from gdllm_core.experiments.findings import Findings
from gdllm_core.experiments.page import Plot, Section
from gdllm_core.experiments.tables import Cell, Table
from gdllm_core.experiments.variants import ABLATIONS, NO_GD

BINS = 10
FEWEST_IN_BIN = 10


def label_distribution(findings: Sequence[Findings]) -> Section:
    def shares(found: Findings) -> list[float]:
        return [100 * count / sum(found.label_counts) for count in found.label_counts]

    def paint(axes: Axes, found: Findings) -> None:
        drawn = axes.barh(found.labels.names, shares(found))
        axes.bar_label(drawn, fmt="%.1f", padding=3)
        axes.invert_yaxis()
        axes.grid(False)
        axes.margins(x=0.1)
        axes.set_xlabel("Share of pairs, %")

    rows: list[dict[str, Cell]] = [
        {"Corpus": found.corpus, "Label": name, "Pairs": count, "Share, %": share}
        for found in findings
        for name, count, share in zip(found.labels.names, found.label_counts, shares(found), strict=True)
    ]
    figure = draw({found.corpus: found for found in findings}, paint, height=2.2)
    return Section(
        "Labels (Figure 1b)",
        "Over the training, dev and test pairs together.",
        [Plot("labels", "The label distribution.", figure), Table("labels", "The same in figures.", rows)],
    )


def probabilities(findings: Sequence[Findings]) -> Section:
    panels = {}
    for found in findings:
        alone = {system.name: system.variants[NO_GD] for system in found.systems}
        panels[f"{found.corpus}: pairs that have a relation"] = partial(_paint_histograms, systems=alone)
        panels[f"{found.corpus}: reliability"] = partial(_paint_reliability, systems=alone)
    rows: list[dict[str, Cell]] = []
    for _, system, group in systems(findings):
        counts, confidence, accuracy = reliability(system.variants[NO_GD])
        columns = {"Mean confidence": confidence, "Accuracy": accuracy, "Calibration error": abs(confidence - accuracy)}
        rows.append({**group, **{name: 100 * float(np.average(x, weights=counts)) for name, x in columns.items()}})
    return Section(
        "Probabilities (Figure 3)",
        "The language model's, on test, with the seeds pooled. The reliability diagram bins pairs by the probability "
        "of their likeliest label. "
        f"Points below the diagonal are overconfident, and bins of under {FEWEST_IN_BIN} pairs are not drawn.",
        [
            Plot(
                "probabilities", "Probabilities and their reliability.", draw(panels, lambda axes, paint: paint(axes))
            ),
            Table("calibration", f"Expected calibration error over {BINS} bins, in percent.", rows),
        ],
    )


def reliability(answers: Answers) -> tuple[Values, Values, Values]:
    """For each bin of confidence: its pairs, their mean confidence, and how often their likeliest label is right."""
    confidence = answers.probabilities.max(axis=2).ravel()
    right = (answers.probabilities.argmax(axis=2) == answers.gold).ravel()
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    counts, sums, hits = (np.bincount(bins, weights, BINS) for weights in (np.ones(len(bins)), confidence, right))
    return counts.astype(float), sums / counts.clip(min=1), hits / counts.clip(min=1)


def representations(findings: Sequence[Findings]) -> Section:
    plots = []
    for i, (found, system, group) in enumerate(systems(findings), 1):
        if system.projection and len(points := pq.read_table(system.projection)):
            panels = {name: points.filter(pc.field("variant") == variant) for variant, name in ABLATIONS.items()}
            figure = draw(panels, partial(_paint_points, labels=found.labels.names), columns=4, height=2.6)
            caption = f"{title(group)}, seed {system.seeds[0]}: {len(points) // len(panels):,} test pairs."
            plots.append(Plot(f"representations-{i}", caption, figure))
    return Section(
        "Pair representations (Figure 6)",
        "t-SNE of what each ablation's last classifier is given, for test pairs that have a relation, coloured by gold "
        "label. With a graph that is the two events' vectors and the pair's probabilities; without one, the "
        "probabilities alone. Islands need not mean much: hard labels form them whether they are right or not, and so "
        "do the events of one document when the graph sees no probabilities.",
        plots,
    )


def _paint_histograms(axes: Axes, systems: Mapping[str, Answers]) -> None:
    for name, answers in systems.items():
        related = np.flatnonzero(relation_mask(answers.labels)[answers.gold])
        counts, edges = np.histogram(answers.probabilities[:, related, answers.gold[related]], 2 * BINS, (0, 1))
        axes.stairs(100 * counts / max(counts.sum(), 1), edges, label=name, linewidth=1.5)
    axes.set(xlabel="Probability given to the gold label", ylabel="Share of pairs, %")


def _paint_reliability(axes: Axes, systems: Mapping[str, Answers]) -> None:
    axes.axline((0, 0), slope=1, color="#999", linewidth=0.8, linestyle="--")
    for answers in systems.values():
        counts, confidence, accuracy = reliability(answers)
        axes.plot(confidence[counts >= FEWEST_IN_BIN], accuracy[counts >= FEWEST_IN_BIN], marker="o", markersize=4)
    axes.set(xlabel="Confidence", ylabel="Accuracy", xlim=(0, 1), ylim=(0, 1))


def _paint_points(axes: Axes, points: pa.Table, labels: Sequence[str]) -> None:
    for i, label in enumerate(labels):
        if len(own := points.filter(pc.field("gold") == label)):
            colour, marker = COLOURS[i % len(COLOURS)], MARKERS[(i + i // len(COLOURS)) % len(MARKERS)]
            rarity = 1 - len(own) / len(points)  # Rare labels are drawn on top.
            axes.scatter(own["x"], own["y"], 9, colour, marker=marker, linewidths=0, zorder=1 + rarity, label=label)
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#ccd2d9")
