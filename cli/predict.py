"""gdllm predict"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

from typer import Argument, Option

from gdllm_cli import options


def predict(
    model: options.TrainedModel,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="INPUT...", help="Text files, corpora, folders or URIs. With - or none, standard input."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The suffix gives the format: .jsonl .parquet .csv .tml .html .txt")
    ] = None,
    form: Annotated[
        str | None, Option("--format", metavar="NAME", help="One of those formats, as for standard output.")
    ] = None,
    ignore: Annotated[
        Literal["pairs", "events"] | None,
        Option(metavar="pairs|events", help="Choose the pairs, or the events too, even if the input has its own."),
    ] = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
) -> None:
    """Find the events in texts and put them in time order."""
    from gdllm_cli.terminal import progress_bars, stderr
    from gdllm_core.errors import GdllmError, InputError
    from gdllm_core.extractor import Extractor
    from gdllm_core.timelines.inputs import STANDARD_INPUT, read_inputs
    from gdllm_core.timelines.writers import WRITERS, format_named
    from gdllm_tasks.failures import redact

    settings = options.settings_from(None, config, assignments)
    out = None if out == Path("-") else out
    write = WRITERS[format_named(form or (out.name if out else "txt"))]
    if not inputs and sys.stdin.isatty():
        raise InputError("There is no input. Name a file or a folder, or pipe a text in.")
    if out and out.exists() and any(Path(name).exists() and out.samefile(name) for name in inputs or ()):
        raise InputError(f"{out} is also an input. Choose another output file.")
    failures = 0

    def report(error: GdllmError) -> None:
        nonlocal failures
        failures += 1
        stderr.print(f"Left out. {redact(str(error))}", style="red", soft_wrap=True)

    with options.open_model(model, settings) as trained, progress_bars(bool(out) or not sys.stdout.isatty()) as display:
        documents = read_inputs(
            inputs or [STANDARD_INPUT], settings, report, display, [out, _draft(out)] if out else ()
        )
        if ignore:
            documents = (replace(d, relations=(), events=() if ignore == "events" else d.events) for d in documents)
        timelines = Extractor(trained).stream(documents, report, display)
        with _output(out) as file:
            if (first := next(timelines, None)) is None:
                raise InputError("No input could be read, so nothing was written.")
            write(chain([first], timelines), file)
    if failures:
        raise InputError(f"{failures:,} of the inputs could not be read. The rest were written.")


def _draft(out: Path) -> Path:
    return out.with_stem(f"{out.stem}.partial")


@contextmanager
def _output(out: Path | None) -> Iterator[BinaryIO]:
    """An earlier file is replaced only by a whole one. What an interrupted run wrote stays beside it."""
    if out is None:
        yield sys.stdout.buffer
        return
    if out.is_dir():
        raise IsADirectoryError(f"{out} is a folder. Name the file to write.")
    out.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft(out) if out.is_file() or not out.exists() else out  # A pipe or a device is written to directly.
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(out)
    finally:
        if draft != out and draft.exists() and not draft.stat().st_size:
            draft.unlink()
