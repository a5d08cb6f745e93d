"""The formats, and which of them a file or a folder is in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gdllm_core.corpora import brat, jsonl, maven, table, timeml
from gdllm_core.corpora.files import File
from gdllm_core.corpora.reading import Reading
from gdllm_core.errors import InputError


@dataclass(frozen=True, slots=True)
class Format:
    read: Callable[[Sequence[File], Reading], None]
    suffixes: tuple[str, ...]
    loose_suffixes: tuple[str, ...] = ()  # common beside other corpora, so they count only where nothing else does
    recognises: Callable[[File], bool] = lambda file: True


# A file is in the first format that takes it.
FORMATS = {
    "brat": Format(brat.read, (".ann",)),
    "timeml": Format(timeml.read, (".tml", ".timeml", ".xml"), (), timeml.recognises),
    "maven-ere": Format(maven.read, (".jsonl", ".ndjson"), (".json",), maven.recognises),
    "jsonl": Format(jsonl.read, (".jsonl", ".ndjson"), (".json",)),
    "table": Format(table.read, (".csv", ".tsv", ".tab", ".parquet", ".pq"), (".txt",)),
}
ADVICE = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "Save the sheet as CSV."),
    **dict.fromkeys((".gz", ".tgz", ".tar", ".bz2", ".xz", ".7z"), "Unpack it first."),
}


def read_file(file: File, reading: Reading) -> None:
    name: str = reading.settings.files.format
    if name == "auto":
        if file.suffix in ADVICE:
            raise InputError(f"{file.shown}: GDLLM does not read {file.suffix} files. {ADVICE[file.suffix]}")
        is_brat = file.suffix == ".txt" and file.beside(".ann")
        name = "brat" if is_brat else _format_of(file, False) or _format_of(file, True) or _last_resort(file)
    FORMATS[name].read([file], reading)


def _last_resort(file: File) -> str:
    return "timeml" if file.suffix == ".xml" else "jsonl"


def read_folder(files: Sequence[File], shown: str, reading: Reading) -> None:
    name: str = reading.settings.files.format
    if name == "auto":
        name, own = _recognise(files, shown)
    else:
        known = FORMATS[name]
        own = [f for f in files if f.suffix in known.suffixes] or [f for f in files if f.suffix in known.loose_suffixes]
    if not own:
        raise InputError(f"{shown}: the folder holds no {' or '.join(FORMATS[name].suffixes)} files.")
    FORMATS[name].read(own, reading)

    taken = {file.name for file in own} | {file.name.with_suffix(".txt") for file in own if name == "brat"}
    if others := [str(file.name) for file in files if file.name not in taken and file.suffix != ".conf"]:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        reading.note(f"The folder was read as {name}, without these files: {', '.join(others[:5])}{more}.")


def _recognise(files: Sequence[File], shown: str) -> tuple[str, list[File]]:
    """The folder's format, and the files that are in it."""
    found: dict[str, list[File]] = {}
    for loose in (False, True):
        for file in () if found else files:
            if name := _format_of(file, loose):
                found.setdefault(name, []).append(file)
    # A table or a JSONL file beside one file a document is an index or an export.
    names = sorted(found.keys() & {"brat", "timeml"} or found)
    if not names:
        suffixes = dict.fromkeys(suffix for known in FORMATS.values() for suffix in known.suffixes)
        raise InputError(f"{shown}: the folder holds no corpus. GDLLM reads these files: {', '.join(suffixes)}.")
    if len(names) > 1:
        raise InputError(
            f"{shown}: the folder holds {' and '.join(names)} files. Choose, as in files.format={names[0]}."
        )
    return names[0], found[names[0]]


def _format_of(file: File, loose: bool) -> str | None:
    for name, known in FORMATS.items():
        if file.suffix in (known.loose_suffixes if loose else known.suffixes) and known.recognises(file):
            return name
    return None
