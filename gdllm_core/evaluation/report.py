"""report.html: a run's metrics as one page that needs no network and no scripts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def write_report(metrics: Mapping[str, Any], settings: Mapping[str, Any], path: Path) -> None:
    """`metrics` is what `evaluate` returned, perhaps with "seconds" per stage. `settings` has dotted keys."""
    template = templates().get_template("evaluation/report.html")
    page = template.render(metrics=metrics, splits=scored_splits(metrics), settings=settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


def scored_splits(metrics: Mapping[str, Any]) -> list[str]:
    """The splits that have labels. The first is the one to show in detail."""
    return [split for split in ("test", "dev") if metrics.get(split)]


def templates() -> Environment:
    """The core's pages, by their path in the package. They escape every value and have the filter `percent`."""
    environment = Environment(
        loader=PackageLoader("gdllm_core", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    return environment


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{100 * fraction:z.1f}"
