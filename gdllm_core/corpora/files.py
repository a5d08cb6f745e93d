"""The files of a corpus, each with the name that the user knows it by."""

import os
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self

from gdllm_core.corpora import limits
from gdllm_core.errors import InputError

# Hidden files, what macOS adds to archives, and Office's lock files.
_CLUTTER = (".", "__MACOSX", "~$")


@dataclass(frozen=True, slots=True)
class File:
    path: Path
    name: PurePosixPath  # within the corpus
    shown: str  # in errors: the user's own path or address
    in_folder: bool = True

    @classmethod
    def alone(cls, path: Path, shown: str | None = None) -> Self:
        return cls(path, PurePosixPath(path.name), shown or str(path), in_folder=False)

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def beside(self, suffix: str) -> "File | None":
        """The file of the same name with another suffix, if there is one."""
        for ending in (suffix, suffix.upper()):
            if (path := self.path.with_suffix(ending)).is_file():
                shown = self.shown.removesuffix(self.name.suffix) + ending
                return replace(self, path=path, name=self.name.with_suffix(ending), shown=shown)
        return None

    def at(self, line: int) -> str:
        return f"{self.shown}, line {line}"

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.at(line)}: {cause}")

    def read(self, limit: limits.Limit) -> bytes:
        try:
            limit.check(self.path.stat().st_size, self.shown)
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"{self.shown}: {error.strerror}") from error


def list_files(root: Path, shown: str) -> list[File]:
    """All that are under a folder, in the order of their names."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}") from error

    files, visited = [], set()
    for folder, inner, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in visited:
            inner.clear()
            continue
        visited.add(real)
        inner[:] = sorted(name for name in inner if not name.startswith(_CLUTTER))
        for path in (Path(folder, name) for name in names if not name.startswith(_CLUTTER)):
            within = PurePosixPath(path.relative_to(root))
            files.append(File(path, within, f"{shown.rstrip('/')}/{within}"))
        limits.CORPUS_FILES.check(len(files), shown)
    return sorted(files, key=lambda file: file.name)
