"""gdllm corpus"""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def corpus(
    name: Annotated[str, Argument(metavar="NAME|PATH", help="sample, tbdense, matres or a file.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every skipped item.")] = False,
    export: Annotated[Path | None, Option(metavar="FILE.jsonl", help="Write the corpus in the native format.")] = None,
) -> None:
    """Count a corpus's documents, events and labels, and what was skipped."""
    from gdllm_cli.tables import print_corpus
    from gdllm_core.corpora.catalog import load_corpus
    from gdllm_core.corpora.jsonl import write_jsonl
    from gdllm_core.errors import InputError

    loaded = load_corpus(name)
    if export:
        if export.resolve() == Path(name).expanduser().resolve():
            raise InputError(f"{export} is the corpus itself, and would lose what was skipped. Export to another file.")
        export.parent.mkdir(parents=True, exist_ok=True)
        write_jsonl(loaded.documents, export)
    if as_json:
        print(json.dumps(loaded.summary(), indent=2))
    else:
        print_corpus(loaded.summary())
