"""A trained model as one call from texts to timelines."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from threading import Lock
from typing import Self, cast

from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.events.candidates import Candidates, with_pairs
from gdllm_core.events.reach import Reach
from gdllm_core.language.settings import HardwareSettings
from gdllm_core.model import TrainedModel
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import CHUNK_PAIRS
from gdllm_core.timelines.building import build_timeline
from gdllm_core.timelines.given import Given, Text, as_document
from gdllm_core.timelines.timeline import Timeline, Timelines

# Texts are read together until they fill several batches.
CHUNK_CHARACTERS, CHUNK_DOCUMENTS = 30_000, 1024


def _raise(error: InputError) -> None:
    raise error


class Extractor:
    """Threads may share one, and then take turns."""

    def __init__(self, model: TrainedModel) -> None:
        self.model = model
        self._turn = Lock()

    @classmethod
    def load(cls, folder: Path | str, hardware: HardwareSettings | None = None) -> Self:
        """`folder` is a run's `model/`. The base model is downloaded if it is not in the Hugging Face cache."""
        return cls(TrainedModel.load(folder, hardware).loaded())

    def predict(self, texts: Given | Iterable[Given | Text]) -> Timelines:
        """A list with one timeline for each text, also when there is just one text.

        A text is a string, or a Document or dict in the native format. Its events are found unless it has some,
        and its pairs are chosen unless it has some.
        """
        one = isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable)
        return Timelines(self.stream(cast(Iterable[Given], [texts] if one else texts)))

    def stream(
        self,
        texts: Iterable[Given | Text],
        on_error: Callable[[InputError], None] = _raise,
        monitor: Monitor | None = None,
    ) -> Iterator[Timeline]:
        """As `predict`, a few texts at a time. If `on_error` returns, the text that it was called for is left out."""
        monitor = monitor or Monitor()
        for chunk in _chunks(texts, on_error):
            self.model.loaded()  # No text is to blame if this fails.
            try:
                yield from self._timelines(chunk, monitor)
            except InputError:
                for document in chunk:
                    try:
                        yield from self._timelines([document], monitor)
                    except InputError as error:
                        on_error(error)

    def _timelines(self, documents: list[Document], monitor: Monitor) -> list[Timeline]:
        with self._turn:
            raw = iter(self.model.find([d for d in documents if not d.events], monitor))
            marked = self._score([d for d in documents if d.events])
            found = [next(marked if document.events else raw) for document in documents]
            return [build_timeline(each, self.model.refiner, self.model.calibration) for each in found]

    def _score(self, documents: list[Document]) -> Iterator[Candidates]:
        reach = self.model.tagger.reach if self.model.tagger else Reach()
        sentences = self.model.scorer.encoder.sentences
        paired = [d if d.relations else with_pairs(d, reach.pairs(sentences(d))) for d in documents]
        rest = self.model.score(paired).probabilities
        for given, document in zip(documents, paired, strict=True):
            own, rest = rest[: len(document.relations)], rest[len(document.relations) :]
            yield Candidates(document, own, asked=bool(given.relations))


def _chunks(texts: Iterable[Given | Text], on_error: Callable[[InputError], None]) -> Iterator[list[Document]]:
    """Documents with pairs are batched as the export stage batches them, so that even its rounding is repeated."""
    chunk: list[Document] = []
    pairs = characters = 0
    for number, text in enumerate(texts, 1):
        try:
            chunk.append(document := as_document(text, number))
        except InputError as error:
            on_error(error)
            continue
        pairs += len(document.relations)
        characters += 0 if document.relations else len(document.text)
        if pairs >= CHUNK_PAIRS or characters >= CHUNK_CHARACTERS or len(chunk) >= CHUNK_DOCUMENTS:
            yield chunk
            chunk, pairs, characters = [], 0, 0
    if chunk:
        yield chunk
