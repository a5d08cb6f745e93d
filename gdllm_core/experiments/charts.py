"""How the experiments' figures are drawn."""

import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
from cycler import cycler
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdllm_core.experiments.estimates import Estimate

Panel = TypeVar("Panel")
Series = Mapping[str, Sequence[Estimate]]

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000", "#999999")
MARKERS = "os^DvP*X"
STYLE = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.titlesize": 10,
    "grid.color": "#e4e8ec",
    "font.size": 9,
    "legend.frameon": False,
    "legend.markerscale": 1.6,
    "svg.fonttype": "none",
    "svg.hashsalt": "gdllm",
    "text.parse_math": False,  # a user's label may hold dollar signs
}


def draw(
    panels: Mapping[str, Panel], paint: Callable[[Axes, Panel], None], columns: int = 2, height: float = 3.1
) -> bytes:
    """An SVG with a titled panel for each entry. `paint` labels what it draws, and the panels share one legend."""
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The reader's fonts draw the text.
        figure = Figure(figsize=(9.6, 0.3 + height * rows), layout="constrained")
        legend: dict[str, Artist] = {}
        for i, (title, panel) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, i)
            axes.set_title(textwrap.fill(title, 110 // columns))
            paint(axes, panel)
            handles, names = axes.get_legend_handles_labels()
            legend |= dict(zip(names, handles, strict=True))
        if legend:
            across = max(1, 130 // (8 + max(map(len, legend))))
            figure.legend(legend.values(), legend, loc="outside upper center", ncols=min(len(legend), across))
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def bars(axes: Axes, ticks: Sequence[str], series: Series, unit: str) -> None:
    width = min(0.8 / len(series), 0.3)
    for i, (name, estimates) in enumerate(series.items()):
        x = np.arange(len(ticks)) + (i - (len(series) - 1) / 2) * width
        axes.bar(x, _means(estimates), 0.92 * width, label=name)
        axes.vlines(x, *_ends(estimates), color="#333", linewidth=0.8)
    _label(axes, ticks, unit)


def curves(axes: Axes, ticks: Sequence[str], series: Series, unit: str) -> None:
    """The series stand a little apart, so that their error bars can be told from each other."""
    for i, (name, estimates) in enumerate(series.items()):
        x = np.arange(len(ticks)) + (i - (len(series) - 1) / 2) * min(0.08, 0.4 / len(series))
        [line] = axes.plot(x, _means(estimates), marker=MARKERS[i % len(MARKERS)], markersize=4, label=name)
        axes.vlines(x, *_ends(estimates), color=line.get_color(), linewidth=0.8, alpha=0.6)
    _label(axes, ticks, unit)


def _means(estimates: Sequence[Estimate]) -> list[float]:
    return [100 * estimate.mean for estimate in estimates]


def _ends(estimates: Sequence[Estimate]) -> tuple[list[float], list[float]]:
    return [100 * each.interval[0] for each in estimates], [100 * each.interval[1] for each in estimates]


def _label(axes: Axes, ticks: Sequence[str], unit: str) -> None:
    axes.set_xticks(range(len(ticks)), ticks)
    axes.set_xlim(-0.5, len(ticks) - 0.5)
    axes.set_ylabel(unit)
