"""Documents, their events and the relations between them."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)


@dataclass(frozen=True, slots=True)
class Event:
    """The characters `text[start:end]` of a document."""

    id: str
    start: int
    end: int
    type: str | None = None


@dataclass(frozen=True, slots=True)
class Relation:
    """Reads "source is LABEL target". Without a label it is a pair to be scored."""

    source: str
    target: str
    label: str | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its events, which are kept in text order."""

    id: str
    text: str
    events: tuple[Event, ...]
    relations: tuple[Relation, ...] = ()
    split: Split | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "events", tuple(sorted(self.events, key=lambda event: (event.start, event.end))))

    def pairs(self) -> list[tuple[int, int]]:
        """Each relation's source and target, as positions in `events`."""
        position = {event.id: i for i, event in enumerate(self.events)}
        return [(position[relation.source], position[relation.target]) for relation in self.relations]

    def distances(self) -> list[int]:
        """For each relation, the number of other events between its two."""
        return [abs(source - target) - 1 for source, target in self.pairs()]

    def in_text_order(self, inverses: Mapping[str | None, str | None]) -> "Document":
        """With each backward relation turned round, and its label replaced by the inverse."""
        relations = tuple(
            Relation(relation.target, relation.source, inverses.get(relation.label)) if source > target else relation
            for relation, (source, target) in zip(self.relations, self.pairs(), strict=True)
        )
        return replace(self, relations=relations)

    def letters(self) -> bytes:
        """The text's letters and digits, which copies share whatever their case, spacing and punctuation."""
        return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", self.text).casefold()).encode()

    def fingerprint(self) -> str:
        """Equal for two copies of a text, however they are spaced, capitalised or their accents composed."""
        letters = "".join(unicodedata.normalize("NFC", self.text).casefold().split())
        return hashlib.sha256(letters.encode()).hexdigest()
