"""From the labels in a corpus's files to its label set: spelling first, then the user's settings."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from gdllm_core.corpora.settings import LabelSettings
from gdllm_core.corpora.spelling import CODES, bare, capitals, known_label
from gdllm_core.labels import VAGUE, Definition, LabelSet


@dataclass(frozen=True, slots=True)
class Change:
    label: str
    reverse: bool
    drop: bool


class Relabelling:
    def __init__(self, written: Collection[str], settings: LabelSettings, scheme: Mapping[str, Definition]) -> None:
        self._settings, self._scheme = settings, scheme
        # Of several spellings of a new label, the format's own stands, or else the first in the alphabet.
        self._own = {bare(label): capitals(label) for label in (*sorted(written, reverse=True), *scheme)}
        # Beside other labels, a letter is more likely a name of the user's own than a code.
        codes = CODES if set(map(capitals, written)) <= CODES.keys() else {}
        spelled = {label: codes.get(capitals(label)) or self._spell(label) for label in sorted(written)}

        rename = {bare(old): self._spell(new) for old, new in settings.rename.items()}
        reverse, drop = set(map(bare, settings.reverse)), set(map(bare, settings.drop))
        self.changes: dict[str, Change] = {}
        respelled = {}
        for label, usual in spelled.items():
            keys = (bare(label), bare(usual))
            renamed = rename.get(keys[0]) or rename.get(keys[1])
            self.changes[label] = Change(renamed or usual, not reverse.isdisjoint(keys), not drop.isdisjoint(keys))
            if keys[0] != keys[1] and not renamed and drop.isdisjoint(keys):
                respelled[capitals(label)] = usual

        self.notes = [f"The label {label} was read as {usual}." for label, usual in respelled.items()]
        before = {bare(label) for pair in spelled.items() for label in pair}
        after = {change.label for change in self.changes.values()}
        unmatched = {
            **{
                key: [n for n in getattr(settings, key) if bare(n) not in before]
                for key in ("drop", "reverse", "rename")
            },
            "inverse": [a for a, b in settings.inverse.items() if after.isdisjoint(map(self._spell, (a, b)))],
            "none": [] if self._spell(settings.none) in {VAGUE, *after} else [settings.none],
        }
        self.notes += [
            f"labels.{key} names {', '.join(names)}, which the corpus does not use."
            for key, names in unmatched.items()
            if names
        ]

    def label_set(self, labels: Iterable[str]) -> LabelSet:
        inverses = {self._spell(label): self._spell(inverse) for label, inverse in self._settings.inverse.items()}
        return LabelSet.closed(labels, inverses, self._spell(self._settings.none), self._scheme)

    def _spell(self, label: str) -> str:
        return known_label(label) or self._own.get(bare(label)) or capitals(label)


def describe(labels: LabelSet, used: Collection[str]) -> list[str]:
    """Notes on the labels that were added, and on those that GDLLM knows too little about."""
    defined = dict(zip(labels.names, labels.definitions, strict=True))
    notes = []
    if added := [name for name in labels.names if name not in used]:
        notes.append(f"Added to the labels, to answer a pair that is asked the other way round: {', '.join(added)}.")
    if unknown := [name for name, (_, meaning) in defined.items() if not meaning and name != labels.none]:
        notes.append(
            f"Learned, but left out of consistency because their meaning in time is unknown: {', '.join(unknown)}. "
            "labels.rename turns one into a known label, and labels.drop leaves it out."
        )
    if one_way := [name for name, (inverse, _) in defined.items() if not inverse]:
        notes.append(
            f"No inverse is known for {', '.join(one_way)}, so pairs are learned in the annotated direction only. "
            f"For a label that reads the same both ways, set labels.inverse.{one_way[0]}={one_way[0]}."
        )
    return notes
