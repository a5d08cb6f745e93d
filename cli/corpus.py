"""gdllm corpus"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gdllm_cli import options


def corpus(
    name: Annotated[str, Argument(metavar="NAME|PATH", help="A named corpus, or a file, folder or URI.")],
    config: options.Config = None,
    assignments: options.Assignments = None,
    everything: Annotated[bool, Option("--all", help="List every skipped item.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every skipped item.")] = False,
    export: Annotated[Path | None, Option(metavar="FILE.jsonl", help="Write the corpus in the native format.")] = None,
    export_timeml: Annotated[Path | None, Option(metavar="DIR", help="Write the corpus as TimeML files.")] = None,
) -> None:
    """Show a corpus as training would see it: counts, sample relations, and what was skipped."""
    from dataclasses import replace

    from gdllm_core.corpora.catalog import load_corpus
    from gdllm_core.corpora.stored import write_jsonl
    from gdllm_core.corpora.timeml_writer import write_timeml
    from gdllm_core.corpora.trainable import obstacle
    from gdllm_core.errors import InputError

    settings = options.settings_from(None, config, assignments)
    source = Path(name).expanduser().resolve()
    if export and export.exists() and export.resolve().is_relative_to(source):
        raise InputError(f"{export} is the corpus itself, and would lose what was skipped. Export to another file.")
    if export_timeml and export_timeml.exists() and any(export_timeml.iterdir()):
        raise InputError(f"{export_timeml} is not empty. Export to a new folder.")

    loaded = load_corpus(name, settings)
    if cause := obstacle(loaded):
        loaded = replace(loaded, notes=(*loaded.notes, f"This corpus cannot be trained on: {cause}"))
    if export:
        export.parent.mkdir(parents=True, exist_ok=True)
        write_jsonl(loaded.documents, export)
    if export_timeml:
        write_timeml(loaded.documents, export_timeml)
    if as_json:
        print(json.dumps(loaded.summary(), indent=2))
    else:
        from gdllm_cli.corpus_tables import print_corpus

        print_corpus(loaded, everything)
