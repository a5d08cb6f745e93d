"""An experiment's report.html, with its tables and figures also as files of their own."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gdllm_core.evaluation.report import templates
from gdllm_core.experiments.tables import Table


@dataclass(frozen=True, slots=True)
class Plot:
    name: str
    caption: str
    svg: bytes

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    text: str
    blocks: Sequence[Table | Plot]

    def shown(self) -> list[Table | Plot]:
        return [block for block in self.blocks if isinstance(block, Plot) or block.rows]


def write_page(title: str, sections: Sequence[Section], settings: Mapping[str, Any], folder: Path) -> None:
    sections = [section for section in sections if section.shown()]
    page = templates().get_template("experiments/page.html").render(title=title, sections=sections, settings=settings)
    files = {"report.html": page.encode()}
    for block in (block for section in sections for block in section.shown()):
        if isinstance(block, Plot):
            files[f"figures/{block.name}.svg"] = block.svg
        else:
            files[f"tables/{block.name}.csv"] = block.csv().encode()
            files[f"tables/{block.name}.tex"] = block.latex().encode()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
