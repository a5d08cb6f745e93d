"""report.html: a run's metrics as one page that needs no network and no scripts."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def write_report(metrics: Mapping[str, Any], settings: Mapping[str, Any], path: Path) -> None:
    """`metrics` is what `evaluate` returned, perhaps with "seconds" per stage. `settings` has dotted keys."""
    environment = Environment(
        loader=PackageLoader("gdllm_core.evaluation", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = _percent
    page = environment.get_template("report.html").render(metrics=metrics, settings=settings)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page, encoding="utf-8")


def _percent(fraction: float | None) -> str:
    return "\N{EN DASH}" if fraction is None else f"{100 * fraction:z.1f}"
