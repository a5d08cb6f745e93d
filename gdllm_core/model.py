"""A run's `model/` folder as one object: the language model, the event tagger and the graph stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.events.candidates import Candidates
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.labels import LabelSet
from gdllm_core.language.settings import HardwareSettings
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import in_chunks
from gdllm_core.storage import read_json
from gdllm_core.timelines.calibration import Calibration

if TYPE_CHECKING:
    from gdllm_core.events.tagger import Tagger
    from gdllm_core.language.scorer import Scorer


@dataclass(frozen=True)
class TrainedModel:
    """The base model is loaded when it is first needed, so that input can be checked before that."""

    folder: Path
    settings: dict[str, Any]  # of the run that trained it
    refiner: Refiner
    hardware: HardwareSettings

    @classmethod
    def load(cls, folder: Path | str, hardware: HardwareSettings | None = None) -> Self:
        """`folder` is a run's `model/`, or the output folder that holds it."""
        found = cls.locate(folder)
        settings, refiner = read_json(found / "settings.json"), Refiner.load(found / "graph")
        return cls(found, settings, refiner, hardware or HardwareSettings())

    @staticmethod
    def locate(folder: Path | str) -> Path:
        given = Path(folder).expanduser()
        found = next((path for path in (given, given / "model") if (path / "settings.json").is_file()), None)
        if found is None:
            raise InputError(f"{given} is not a GDLLM model. Give the model/ folder that `gdllm run --out` wrote.")
        return found

    def loaded(self) -> Self:
        """The same model, with nothing left to load."""
        _ = self.scorer, self.tagger, self.calibration
        return self

    @property
    def labels(self) -> LabelSet:
        return self.refiner.labels

    @cached_property
    def scorer(self) -> "Scorer":
        from accelerate import PartialState  # PyTorch takes seconds to import

        from gdllm_core.language.scorer import Scorer

        return Scorer.load(self.folder / "language", self.hardware, PartialState().device)

    @cached_property
    def tagger(self) -> "Tagger | None":
        """A model of format version 1 or 2 has none."""
        from gdllm_core.events.tagger import Tagger

        return Tagger.load(self.folder / "events").to(self.scorer.device) if self.finds_events else None

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.load(self.folder / "graph") if self.finds_events else Calibration()

    @property
    def finds_events(self) -> bool:
        return (self.folder / "events").is_dir()

    def find(self, documents: Sequence[Document], monitor: Monitor) -> list[Candidates]:
        """The events in the documents' texts, with the language model's probabilities for pairs of them."""
        from gdllm_core.events.finder import find
        from gdllm_core.language.hardware import explaining_out_of_memory

        if not documents:
            return []
        if self.tagger is None:
            raise InputError(
                f"Document {documents[0].id!r} has no events, and this model is from before version 0.3.0, so it "
                "cannot find them. Mark the events, or train the model again."
            )
        with explaining_out_of_memory():
            return find(documents, self.scorer, self.tagger, monitor)

    def score(self, documents: Sequence[Document], monitor: Monitor | None = None) -> ScoredPairs:
        """The language model's probabilities for the documents' pairs, which `refiner` turns into answers."""
        from gdllm_core.language.hardware import explaining_out_of_memory

        chunks, scored = list(in_chunks(documents)), [np.empty((0, len(self.labels)), dtype=np.float32)]
        with explaining_out_of_memory():
            for done, chunk in enumerate(chunks, 1):
                scored.append(self.scorer.score(chunk))
                (monitor or Monitor()).progress("Scoring pairs", done, len(chunks))
        return ScoredPairs(documents, self.labels, np.concatenate(scored))
