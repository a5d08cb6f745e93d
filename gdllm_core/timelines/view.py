"""The page that shows a text beside its timeline. The server, the HTML export and a notebook all use it."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Template

from gdllm_core.decoding.order import links
from gdllm_core.evaluation.report import templates
from gdllm_core.timelines.lanes import ROW, Lanes
from gdllm_core.timelines.steps import Step, steps_of
from gdllm_core.timelines.timeline import Timeline

NOTEBOOK_DOCUMENTS = 10


def page(timelines: Iterable[Timeline], form: bool = False, needs_token: bool = False) -> Iterator[str]:
    """One file that loads nothing, piece by piece. With `form`, it has a box that sends a text to its server."""
    script, style = (Path(__file__).with_name(name).read_text("utf-8") for name in ("view.js", "view.css"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    parts = {"script": script, "script_digest": digest, "style": style, "row": ROW}
    return _template("page").generate(articles=map(article, timelines), form=form, needs_token=needs_token, **parts)


def article(timeline: Timeline) -> str:
    threads, unordered = steps_of(timeline)
    steps = {step.event.id: step for section in (*threads, unordered) for step in section}
    return _template("article").render(
        timeline=timeline,
        pieces=_pieces(timeline, steps),
        threads=[(thread, Lanes.of(thread)) for thread in threads],
        unordered=unordered,
        steps=steps,
        data=_data(timeline, steps),
    )


def notebook_frame(timelines: Sequence[Timeline]) -> str:
    """A frame keeps the page's style and script apart from the notebook's."""
    shown, rest = "".join(page(timelines[:NOTEBOOK_DOCUMENTS])), len(timelines) - NOTEBOOK_DOCUMENTS
    frame = f'<iframe sandbox="allow-scripts" style="width:100%;height:560px;border:0" srcdoc="{escape(shown)}">'
    return f"{frame}</iframe>" + (f"<p>{rest:,} more are not shown.</p>" if rest > 0 else "")


@cache
def _template(name: str) -> Template:
    return templates().get_template(f"timelines/{name}.html")


def _pieces(timeline: Timeline, steps: dict[str, Step]) -> Iterator[tuple[str, Step | None]]:
    """The text, cut at its events. Of two that overlap, the later keeps what is left of it."""
    written = 0
    for event in timeline.events:
        if event.end > written:
            yield timeline.text[written : event.start], None
            yield timeline.text[max(written, event.start) : event.end], steps[event.id]
            written = event.end
    yield timeline.text[written:], None


def _data(timeline: Timeline, steps: dict[str, Step]) -> dict[str, Any]:
    """For the script. Step n starts at point 2n and ends at 2n + 1, and an edge's first point is not the later."""
    meanings = dict[str | None, str | None](zip(timeline.labels.names, timeline.labels.meanings, strict=True))
    edges = [(2 * step.number, 2 * step.number + 1) for step in steps.values()]
    for link in timeline.relations:
        if link.direct and (meaning := meanings[link.label]):
            edges += links(steps[link.source].number, steps[link.target].number, meaning)
    notes = [
        (step.number, phrase, other.number, link.probability, link.origin)
        for step in steps.values()
        for phrase, other, link in step.notes
    ]
    return {"edges": edges, "notes": notes}
