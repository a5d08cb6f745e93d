"""The largest input that GDLLM takes. Each limit is far above any published corpus."""

from dataclasses import dataclass

from gdllm_core.errors import InputError


@dataclass(frozen=True, slots=True)
class Limit:
    most: int
    what: str
    advice: str

    def check(self, count: int, place: str) -> None:
        if count > self.most:
            raise self.error(place)

    def error(self, place: str) -> InputError:
        return InputError(f"{place}: past the limit of {self.most:,} {self.what}. {self.advice}")


CHARACTERS = Limit(2_000_000, "characters in a document", "Divide it into shorter documents.")
EVENTS = Limit(20_000, "events in a document", "Divide it into shorter documents.")
PAIRS = Limit(500_000, "pairs in a document", "Divide it into shorter documents.")
DOCUMENT_BYTES = Limit(100_000_000, "bytes for a document and its annotations", "Divide it into shorter documents.")
FILE_BYTES = Limit(1_000_000_000, "bytes in a file", "Divide it into several files in one folder.")
CORPUS_BYTES = Limit(10_000_000_000, "bytes in a corpus", "Use a part of it.")
CORPUS_FILES = Limit(500_000, "files in a corpus", "Name the folder that holds the corpus alone.")
LABELS = Limit(500, "different labels", "Check which field or column is read as the label.")
CORPUS_PAIRS = Limit(10_000_000, "pairs in a corpus", "Use a part of it.")
