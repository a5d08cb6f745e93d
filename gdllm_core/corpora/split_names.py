"""The split that a corpus gives a document, by a field or by the name of a folder or a file."""

import re
import unicodedata
from collections.abc import Iterable

from gdllm_core.corpora.files import File
from gdllm_core.corpora.settings import SplitSettings
from gdllm_core.documents import Split

USUAL: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "devset", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "testset"), "test"),
}


class SplitNames:
    def __init__(self, settings: SplitSettings, strict: bool) -> None:
        """Unless `strict`, a field that names no known split gives none."""
        self._ignore, self._strict = settings.ignore, strict
        self._renamed = {name.casefold(): split for name, split in settings.rename.items()}
        self.unused = set(self._renamed)

    def of_folders(self, file: File) -> Split | None:
        """For a file that is one document. The innermost folder that names a split decides."""
        return self._first(reversed(file.name.parts[:-1]))

    def of_file(self, file: File) -> Split | None:
        """For a file of many documents. In a folder its own name counts too, as in train.jsonl or tb_dev.csv."""
        return self._first([file.name.stem] if file.in_folder else []) or self.of_folders(file)

    def of_field(self, value: str | None, file: File, line: int) -> Split | None:
        if not value or value.isspace():
            return None
        if (split := self._first([value.strip()])) or self._ignore or not self._strict:
            return split
        raise file.error(
            line,
            f"the split '{value}' is not train, dev or test. Say which it is, as in splits.rename.{value}=test, "
            "or set splits.ignore=true.",
        )

    def _first(self, names: Iterable[str]) -> Split | None:
        for name in () if self._ignore else map(str.casefold, names):
            named = {USUAL[word] for word in re.findall("[a-z]+", unicodedata.normalize("NFKC", name)) if word in USUAL}
            usual = named.pop() if len(named) == 1 else None
            for key in (name, usual):
                if key in self._renamed:
                    self.unused.discard(key)
                    return self._renamed[key]
            if usual:
                return usual
        return None
