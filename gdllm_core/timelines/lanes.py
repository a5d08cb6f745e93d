"""Drawing a thread as a version history is drawn: a row for each step, and a lane for each chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from gdllm_core.timelines.steps import Step
from gdllm_core.timelines.timeline import Link

ROW, LANE, WIDEST, MARGIN = 48, 20, 180, 12  # pixels


@dataclass(frozen=True, slots=True)
class Lanes:
    width: int
    dots: list[tuple[float, float]]  # [steps]
    lines: list[tuple[str, Link]]  # an SVG path for each direct link

    @classmethod
    def of(cls, steps: Sequence[Step]) -> Self:
        """A step keeps its lane down to the last step that it links to, so no line runs through another's dot."""
        first = steps[0].number
        links = [(note.other.number - first, row, note.link) for row, s in enumerate(steps) for note in s.upwards()]
        kept_until = {upper: lower for upper, lower, _ in links}
        lanes: list[int] = []
        taken_until: list[int] = []  # by lane
        for row in range(len(steps)):
            ending = [lane for lane, until in enumerate(taken_until) if until == row]
            lane = next(iter(ending or [lane for lane, until in enumerate(taken_until) if until < row]), None)
            lanes.append(len(taken_until) if lane is None else lane)
            taken_until[lanes[-1] : lanes[-1] + 1] = [kept_until.get(row, row)]

        spacing = min(LANE, WIDEST / len(taken_until))
        dots = [(round(MARGIN + spacing * lane, 1), ROW * (row + 0.5)) for row, lane in enumerate(lanes)]
        lines = []
        for upper, lower, link in links:
            (x, top), (to, y) = dots[upper], dots[lower]
            lines.append((f"M{x} {top}V{y - ROW}C{x} {y - ROW / 2} {to} {y - ROW / 2} {to} {y}", link))
        return cls(round(2 * MARGIN + spacing * (len(taken_until) - 1)), dots, lines)
