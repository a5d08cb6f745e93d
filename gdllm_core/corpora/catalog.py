"""A corpus from its name, its path or its address."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gdllm_core.corpora.assembly import assemble
from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.files import File, list_files
from gdllm_core.corpora.formats import read_file, read_folder
from gdllm_core.corpora.matres import load_matres
from gdllm_core.corpora.reading import Draft, Link, Reading
from gdllm_core.corpora.remote import local_copy, without_secrets
from gdllm_core.corpora.sample import load_sample
from gdllm_core.corpora.settings import CorpusSettings
from gdllm_core.corpora.splits import assign_splits
from gdllm_core.corpora.tbdense import load_tbdense
from gdllm_core.corpora.tddiscourse import load_tddauto, load_tddman
from gdllm_core.corpora.unlabelled import pair_test_events
from gdllm_core.errors import InputError

NAMED: dict[str, Callable[[], Corpus]] = {
    "sample": load_sample,
    "tbdense": load_tbdense,
    "matres": load_matres,
    "tddman": load_tddman,
    "tddauto": load_tddauto,
}
DEFAULTS = CorpusSettings()


def load_corpus(name_or_path: str, settings: CorpusSettings = DEFAULTS) -> Corpus:
    """The corpus for training, in which every document has a split."""
    if _is_benchmark(name_or_path, settings):
        return NAMED[name_or_path]()
    reading = Reading.start(settings)
    corpus = _read(name_or_path, reading)
    documents, splitting = assign_splits(corpus.documents, [d.origin for d in reading.documents], settings.splits)
    documents, pairing = pair_test_events(documents)
    unused = [f"splits.rename names {name}, which the corpus does not use." for name in sorted(reading.splits.unused)]
    return replace(corpus, documents=tuple(documents), notes=(*corpus.notes, *unused, *splitting, *pairing))


def read_corpus(name_or_path: str, settings: CorpusSettings = DEFAULTS) -> Corpus:
    """The corpus as it is annotated, for scoring: a document has the split that the corpus gives it, or none."""
    if _is_benchmark(name_or_path, settings):
        return NAMED[name_or_path]()
    return _read(name_or_path, Reading.start(settings, needs_splits=False))


def _is_benchmark(name: str, settings: CorpusSettings) -> bool:
    return name in NAMED and (settings.labels, settings.splits) == (DEFAULTS.labels, DEFAULTS.splits)


def _read(source: str, reading: Reading) -> Corpus:
    if source in NAMED:
        return _reread(NAMED[source](), reading)
    shown = without_secrets(source)
    with local_copy(source) as path:
        if source and path.is_dir():
            name = path.resolve().name
            read_folder(list_files(path, shown), shown, reading)
        elif path.is_file():
            name = path.stem
            read_file(File.alone(path, shown), reading)
        else:
            raise InputError(f"'{shown}' is not a file, a folder or a known corpus ({', '.join(NAMED)}).")
    return assemble(name, reading)


def _reread(corpus: Corpus, reading: Reading) -> Corpus:
    """A named corpus under the user's label and split settings. A document's number stands for its line."""
    file = File.alone(Path(corpus.name))
    reading.skipped += corpus.skipped
    reading.notes |= dict.fromkeys(
        (*corpus.notes, f"Labels or splits were changed, so this is not the standard {corpus.name}.")
    )
    for number, document in enumerate(corpus.documents, 1):
        links = [Link(r.source, r.target, r.label, corpus.name, number) for r in document.relations]
        split = reading.splits.of_field(document.split, file, number)
        reading.add(Draft(file, number, document.id, document.text, document.events, links, split))
    return assemble(corpus.name, reading)
