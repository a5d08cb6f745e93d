"""A timeline as plain text."""

from collections.abc import Iterator

from gdllm_core.timelines.steps import Step, steps_of
from gdllm_core.timelines.timeline import Timeline


def listing(timeline: Timeline) -> str:
    """Control characters in the user's text would be commands to a terminal, so they are left out."""
    return "".join("".join(filter(str.isprintable, line)).rstrip() + "\n" for line in _lines(timeline))


def _lines(timeline: Timeline) -> Iterator[str]:
    threads, unordered = steps_of(timeline)
    count = len(timeline.events)
    yield f"{timeline.id}: {count or 'no'} event{'' if count == 1 else 's'}"
    steps = [*(step for thread in threads for step in thread), *unordered]
    links = {step: _links(step) for step in steps}
    words = min(max((len(step.words) for step in steps), default=0), 20)
    notes = min(max(map(len, links.values()), default=0), 32)

    sections = [("In no known order with those above:" if i else "", thread) for i, thread in enumerate(threads)]
    for title, section in [*sections, *([("In no known order:", unordered)] if unordered else [])]:
        yield from [title] if title else []
        for step in section:
            context = f"{step.before}[{step.words}]{step.after}"
            yield f"{step.number:{len(str(count)) + 2}}  {step.words:{words}}  {links[step]:{notes}}  {context}"
    yield ""


def _links(step: Step) -> str:
    phrases: dict[str, list[str]] = {}
    for phrase, other, link in step.upwards():
        inferred = ", inferred" if link.origin == "inferred" else ""
        phrases.setdefault(phrase, []).append(f"{other.number} ({link.probability:.0%}{inferred})")
    return "; ".join(f"{phrase} {', '.join(others)}" for phrase, others in phrases.items())
