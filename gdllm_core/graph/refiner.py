"""The trained graph stage: from the language model's probabilities to the system's answers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from gdllm_core.documents import Document
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.text_order import in_text_order, turn_backward_rows
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Probabilities, label_names
from gdllm_core.storage import read_json, write_json

if TYPE_CHECKING:
    from gdllm_core.graph.model import GraphModel
    from gdllm_core.graph.relational import RelationalModel


@dataclass(frozen=True, slots=True)
class Choice:
    """Which graph was asked for, which one answers, and why."""

    requested: str
    used: str
    reason: str


@dataclass(frozen=True, slots=True)
class Refiner:
    """`decode(documents, refine(documents, probabilities))` gives each relation's label."""

    choice: Choice
    rule: DecisionRule
    language_model_rule: DecisionRule
    model: "GraphModel | RelationalModel | None" = None

    @property
    def labels(self) -> LabelSet:
        return self.rule.labels

    def refine(self, documents: Sequence[Document], probabilities: Probabilities) -> Probabilities:
        """Takes and returns one row per relation, in the order of the documents. Gold labels are not read."""
        pairs = ScoredPairs(documents, self.labels, probabilities)
        if self.model is None:
            return probabilities
        return turn_backward_rows(pairs, self.model.refine(in_text_order(pairs)))

    def decode(self, documents: Sequence[Document], refined: Probabilities) -> list[str | None]:
        """The final labels, which never contradict each other. None where the label set has none that fits."""
        return label_names(self.rule.decode(ScoredPairs(documents, self.labels, refined)), self.labels)

    def decide(self, refined: Probabilities) -> list[str]:
        """Each pair's label on its own, before decoding."""
        return [self.labels.names[i] for i in self.rule.decide(refined)]

    def save(self, folder: Path) -> None:
        weights = {"system": self.rule.vague_weight, "language_model": self.language_model_rule.vague_weight}
        content = {**self.labels.dump(), "choice": asdict(self.choice), "vague_weight": weights}
        write_json(folder / "refiner.json", content | {"label_weights": self.rule.label_weights})
        if self.model is not None:
            self.model.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = read_json(folder / "refiner.json")
        labels, choice = LabelSet.load(stored), Choice(**stored["choice"])
        rule, alone = (DecisionRule(labels, stored["vague_weight"][name]) for name in ("system", "language_model"))
        rule = replace(rule, label_weights=tuple(stored.get("label_weights", ())))
        if choice.used == "none":
            return cls(choice, rule, alone)
        # PyTorch takes seconds to import, and PyTorch Geometric more.
        if choice.used == "relational":
            from gdllm_core.graph.relational import RelationalModel

            return cls(choice, rule, alone, RelationalModel.load(folder, labels))
        from gdllm_core.graph.model import GraphModel

        return cls(choice, rule, alone, GraphModel.load(folder, labels))
