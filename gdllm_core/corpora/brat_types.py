"""Which types of span are events. brat leaves that to each corpus, so it is told from their names and their use."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

_TIME = re.compile(r"timex|(?:doc|sec|date)?time|date|duration|frequency|dct|tmp|temporal|set|age")
_ENTITY = re.compile(r"entity|per|person|org|organi[sz]ation|loc|location|gpe|place|participant|signal")
_FILLERS = ("expression", "expr", "exp", "mention", "trigger", "span")


@dataclass(slots=True)
class Uses:
    """The types of the spans that are used in each way."""

    triggers: set[str | None] = field(default_factory=set)  # of an E
    arguments: set[str | None] = field(default_factory=set)  # of an E
    ordered: set[str | None] = field(default_factory=set)  # by a relation with a known label
    linked: set[str | None] = field(default_factory=set)  # by any other


def event_types(kinds: Collection[str], uses: Uses) -> set[str]:
    possible = {kind for kind in kinds if not is_time(kind)}
    declared = {kind for kind in possible if kind in uses.triggers or "event" in _words(kind)}
    # A corpus with a type called just that has said which spans are its events.
    if any(_words(kind) == ["event"] for kind in declared):
        return declared
    plausible = {kind for kind in possible - uses.arguments if not _is(_ENTITY, kind)}
    return declared | (plausible & uses.ordered) or plausible & uses.linked or plausible


def is_time(kind: str) -> bool:
    return _is(_TIME, kind)


def _is(pattern: re.Pattern[str], kind: str) -> bool:
    """The last word says what a thing is: an EventTime is a time."""
    return any(map(pattern.fullmatch, _words(kind)[-1:]))


def _words(kind: str) -> list[str]:
    words = map(str.lower, re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", kind))
    return [word for word in words if word not in _FILLERS]
