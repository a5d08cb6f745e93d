"""Label sets: what their labels say about time, and what they become when a pair is read backwards.

A meaning is four characters from "<=>?". They compare (source start, target start), (source start, target end),
(source end, target start) and (source end, target end).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from gdllm_core.errors import InputError

VAGUE = "VAGUE"


class Definition(NamedTuple):
    inverse: str | None = None
    meaning: str | None = None


def mirrored(meaning: str | None) -> str | None:
    """The meaning of the same pair, read backwards."""
    return meaning and "".join(meaning[i] for i in (0, 2, 1, 3)).translate(str.maketrans("<>", "><"))


def define(label: str, inverse: str, meaning: str | None) -> dict[str, Definition]:
    """The definitions of a label and of its inverse."""
    return {label: Definition(inverse, meaning), inverse: Definition(label, mirrored(meaning))}


# Also the order in which labels are listed.
KNOWN = {
    **define("BEFORE", "AFTER", "<<<<"),
    **define("INCLUDES", "IS_INCLUDED", "<<>>"),
    **define("SIMULTANEOUS", "SIMULTANEOUS", "=<>="),
    **define("EQUAL", "EQUAL", "=<>="),
    # The rest of TimeML. Corpora use DURING for both inclusion and simultaneity, so it only says "at a shared time".
    **define("IBEFORE", "IAFTER", "<<=<"),
    **define("BEGINS", "BEGUN_BY", "=<><"),
    **define("ENDS", "ENDED_BY", "><>="),
    **define("DURING", "DURING_INV", "?<>?"),
    **define("IDENTITY", "IDENTITY", "=<>="),
    # TempEval-1 and -2, and the clinical corpora.
    **define("CONTAINS", "CONTAINED_BY", "<<>>"),
    **define("OVERLAP", "OVERLAP", "?<>?"),
    **define("BEFORE-OR-OVERLAP", "OVERLAP-OR-AFTER", "?<??"),
    # Allen's names.
    **define("MEETS", "MET_BY", "<<=<"),
    **define("OVERLAPS", "OVERLAPPED_BY", "<<><"),
    **define("STARTS", "STARTED_BY", "=<><"),
    **define("FINISHES", "FINISHED_BY", "><>="),
    **define(VAGUE, VAGUE, None),
}
INVERSES = {name: definition.inverse for name, definition in KNOWN.items() if definition.inverse}

# MATRES's scheme. Labels that are just these, with EQUAL among them, order start points.
_START_POINTS = define("BEFORE", "AFTER", "<<??") | define("EQUAL", "EQUAL", "=<>?")
# Inverses of each other in a set that has neither's usual inverse.
_STAND_INS = (("CONTAINS", "IS_INCLUDED"), ("CONTAINS", "DURING"), ("INCLUDES", "CONTAINED_BY"))
# A model of format version 1 was trained knowing the inverses of these alone.
_KNOWN_TO_VERSION_1 = ("BEFORE", "AFTER", "INCLUDES", "IS_INCLUDED", "SIMULTANEOUS", "EQUAL", VAGUE)


@dataclass(frozen=True, slots=True)
class LabelSet:
    """A corpus's labels, in the order of every probability vector. Given names alone, it defines them as usual."""

    names: tuple[str, ...]
    definitions: tuple[Definition, ...] = ()
    none: str | None = VAGUE  # the label that means "no relation"

    def __post_init__(self) -> None:
        if not self.definitions:
            usual = _usual_definitions(set(self.names))
            object.__setattr__(self, "definitions", tuple(usual.get(name, Definition()) for name in self.names))
        if self.none not in self.names:
            object.__setattr__(self, "none", None)

    @classmethod
    def of(cls, labels: Iterable[str]) -> Self:
        """The distinct labels: known ones in their usual order, then the rest alphabetically."""
        found = set(labels)
        return cls((*(name for name in KNOWN if name in found), *sorted(found - KNOWN.keys())))

    @classmethod
    def closed(
        cls,
        labels: Iterable[str],
        inverses: Mapping[str, str] | None = None,
        none: str = VAGUE,
        scheme: Mapping[str, Definition] | None = None,
    ) -> Self:
        """The labels and their inverses, so that a pair can be answered whichever way round it is asked.

        `inverses` is what the user declared, and `scheme` what the corpus's format means by its labels.
        """
        found = set(labels)
        table = _usual_definitions(found) | dict(scheme or {})
        for label, inverse in (inverses or {}).items():
            table |= _declared(label, inverse, table)
        table |= define(none, none, None)
        found |= {other for name in found if (other := table.get(name, Definition()).inverse)}
        names = cls.of(found).names
        for name in names:
            if (other := table.get(name, Definition()).inverse) and table[other].inverse != name:
                raise InputError(
                    f"{other} cannot be the inverse of both {name} and {table[other].inverse}. "
                    "Change labels.inverse, or merge the two with labels.rename."
                )
        return cls(names, tuple(table.get(name, Definition()) for name in names), none)

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> Self:
        """What `dump` was called on. Other keys are ignored."""
        names = tuple(stored["labels"])
        if "definitions" in stored:
            return cls(names, tuple(Definition(**stored["definitions"][name]) for name in names), stored["no_relation"])
        usual = _usual_definitions(set(names).intersection(_KNOWN_TO_VERSION_1))
        return cls(names, tuple(usual[name] if name in _KNOWN_TO_VERSION_1 else Definition() for name in names))

    def only(self, names: Iterable[str]) -> Self:
        kept = set(names)
        rows = [i for i, name in enumerate(self.names) if name in kept]
        return type(self)(tuple(self.names[i] for i in rows), tuple(self.definitions[i] for i in rows), self.none)

    def dump(self) -> dict[str, Any]:
        definitions = {name: item._asdict() for name, item in zip(self.names, self.definitions, strict=True)}
        return {"labels": list(self.names), "definitions": definitions, "no_relation": self.none}

    def __len__(self) -> int:
        return len(self.names)

    @property
    def vague(self) -> int | None:
        """The index of the label that means "no relation", if there is one."""
        return None if self.none is None else self.names.index(self.none)

    @property
    def inverses(self) -> tuple[int | None, ...]:
        """For each label of (i, j), the index of the label of (j, i); None where the set has no such label."""
        index: dict[str | None, int] = {name: i for i, name in enumerate(self.names)}
        return tuple(index.get(definition.inverse) for definition in self.definitions)

    @property
    def invertible(self) -> bool:
        return None not in self.inverses

    @property
    def inverse_names(self) -> dict[str | None, str | None]:
        return {name: definition.inverse for name, definition in zip(self.names, self.definitions, strict=True)}

    @property
    def meanings(self) -> tuple[str | None, ...]:
        """None for "no relation", and for a label whose meaning in time is unknown."""
        return tuple(definition.meaning for definition in self.definitions)


def _usual_definitions(names: set[str]) -> dict[str, Definition]:
    if "EQUAL" in names and names.intersection(KNOWN) <= {*_START_POINTS, VAGUE}:
        return KNOWN | _START_POINTS
    for label, inverse in _STAND_INS:
        if {label, inverse} <= names and not {INVERSES[label], INVERSES[inverse]} & names:
            return KNOWN | define(label, inverse, KNOWN[label].meaning)
    return dict(KNOWN)


def _declared(label: str, inverse: str, table: Mapping[str, Definition]) -> dict[str, Definition]:
    """A new label takes its meaning from a known inverse. Two whose meanings do not mirror each other lose them."""
    first, second = (table.get(name, Definition()).meaning for name in (label, inverse))
    pair = define(label, inverse, first) if first else define(inverse, label, second)
    return pair if second in (None, pair[inverse].meaning) else define(label, inverse, None)
