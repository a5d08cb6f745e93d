"""The documents in whatever the user points at: plain text, or any corpus format. Labels are not read."""

import json
import logging
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from gdllm_core.corpora import limits
from gdllm_core.corpora.catalog import NAMED
from gdllm_core.corpora.files import File, list_files
from gdllm_core.corpora.formats import ADVICE, FORMATS, read_file
from gdllm_core.corpora.reading import Draft, Reading
from gdllm_core.corpora.remote import local_copy, without_secrets
from gdllm_core.corpora.settings import CorpusSettings
from gdllm_core.documents import Document, Relation
from gdllm_core.errors import GdllmError, InputError
from gdllm_core.monitor import Monitor

log = logging.getLogger(__name__)

STANDARD_INPUT = "-"
TEXT = (".txt", ".text", ".md", "")
CORPUS = tuple(suffix for known in FORMATS.values() for suffix in known.suffixes)
NOT_TEXT = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".html", ".htm", ".epub")

Unit = list[File] | str  # files that are read together, or the name of a corpus


def read_inputs(
    sources: Sequence[str],
    settings: CorpusSettings,
    on_error: Callable[[GdllmError], None],
    monitor: Monitor,
    outputs: Collection[Path] = (),
) -> Iterator[Document]:
    """One file is in memory at a time. A bad one goes to `on_error`. No file of `outputs` is read."""
    with ExitStack() as copies:
        units: list[Unit] = []
        for source in sources:
            try:
                units += _units(source, settings, copies, {path.resolve() for path in outputs})
            except GdllmError as error:
                on_error(error)

        uses, said = Counter[str](), set[str]()
        for done, unit in enumerate(units):
            documents, notes = (
                (NAMED[unit]().documents, []) if isinstance(unit, str) else _read(unit, settings, on_error)
            )
            for note in (note for note in notes if note not in said):
                log.info("%s", note)
                said.add(note)
            for i, document in enumerate(documents):
                if len(units) > 1 or len(documents) > 1:
                    whole = ("Files", done, len(units)) if len(units) > 1 else ("Documents", i, len(documents))
                    monitor.progress(*whole)
                yield replace(document, id=_unused(document.id, uses))


def in_shards(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    """Whole documents in their order, until they have `characters`."""
    shard: list[Document] = []
    size = 0
    for document in documents:
        shard.append(document)
        if (size := size + len(document.text)) >= characters:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _unused(name: str, uses: Counter[str]) -> str:
    free = name
    while free in uses:
        uses[name] += 1
        free = f"{name}#{uses[name]}"
    uses[free] = 1
    return free


def _units(source: str, settings: CorpusSettings, copies: ExitStack, outputs: set[Path]) -> list[Unit]:
    if source == STANDARD_INPUT:
        return [[_standard_input(Path(copies.enter_context(TemporaryDirectory())))]]
    if source in NAMED and not Path(source).exists():
        return [source]
    shown, here = without_secrets(source), "://" not in source and not source.lower().endswith(".zip")
    path = Path(source).expanduser() if here else copies.enter_context(local_copy(source))
    if not source or not path.exists():
        raise InputError(f"{shown}: there is no such file or folder.")
    if not path.is_dir():
        return [[File.alone(path, shown)]]

    files = [file for file in list_files(path, shown) if file.path.resolve() not in outputs]
    brat = [file for file in files if file.suffix == ".ann"] if settings.files.format in ("auto", "brat") else []
    paired = {file.name.with_suffix("") for file in brat}
    others = [file for file in files if file.name.with_suffix("") not in paired or file.suffix not in (".ann", ".txt")]
    if left := [str(file.name) for file in others if file.suffix not in (*TEXT, *CORPUS, ".conf")]:
        log.warning("%s: not read: %s%s", shown, ", ".join(left[:5]), f" and {len(left) - 5:,} more" * (len(left) > 5))
    units: list[Unit] = [[file] for file in others if file.suffix in (*TEXT, *CORPUS)]
    if not units and not brat:
        raise InputError(f"{shown}: the folder holds no text or corpus files.")
    # Which of brat's span types are events is told from all the files.
    return [brat, *units] if brat else units


def _standard_input(folder: Path) -> File:
    """JSON Lines if its first line is a document, and otherwise one text."""
    content, name = sys.stdin.buffer.read(limits.FILE_BYTES.most + 1), "stdin.txt"
    with suppress(ValueError, RecursionError):
        if isinstance(first := json.loads(content.lstrip().partition(b"\n")[0]), dict) and "text" in first:
            name = "stdin.jsonl"
    (folder / name).write_bytes(content)
    return File(folder / name, PurePosixPath(name), "Standard input", in_folder=False)


def _read(
    files: list[File], settings: CorpusSettings, on_error: Callable[[GdllmError], None]
) -> tuple[list[Document], list[str]]:
    """The documents of the good files, and notes on how they were read."""
    good, readings = [], []
    for file in files:
        try:
            readings = [_reading([file], settings)]
            good.append(file)
        except InputError as error:
            on_error(error)
    if not good:
        return [], []
    reading = _reading(good, settings) if len(good) > 1 else readings[0]
    documents = [
        Document(d.id, d.text, tuple(d.events), tuple(Relation(r.source, r.target) for r in d.links), d.split)
        for d in reading.documents
    ]
    causes = dict.fromkeys(f"Skipped at least once: {skipped.cause}." for skipped in reading.skipped)
    return documents, [*reading.notes, *causes]


def _reading(files: list[File], settings: CorpusSettings) -> Reading:
    reading, file = replace(Reading.start(settings, needs_splits=False), predicting=True), files[0]
    annotated = file.suffix in (*CORPUS, ".json", *ADVICE) or (file.suffix == ".txt" and file.beside(".ann"))
    if len(files) > 1:
        FORMATS["brat"].read(files, reading)
    elif annotated or settings.files.format != "auto":
        read_file(file, reading)
    elif file.suffix in NOT_TEXT:
        raise InputError(f"{file.shown}: GDLLM does not read {file.suffix} files. Save its text as a .txt file.")
    else:
        text = reading.text(file, limits.DOCUMENT_BYTES)
        reading.add(Draft(file, 1, file.name.stem, text, (), [], None))
    return reading
