"""gdllm evaluate"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from gdllm_cli import options


def evaluate(
    model: options.TrainedModel,
    corpus: Annotated[str, Argument(metavar="CORPUS", help="A corpus's name, file, folder or URI.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to put the predictions, metrics and report.")],
    config: options.Config = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting of files, labels, splits or hardware. Repeatable."),
    ] = None,
    keep_seen: Annotated[bool, Option("--keep-seen", help="Also score the documents that it trained on.")] = False,
) -> None:
    """Score a trained model on every labelled pair of a corpus."""
    from gdllm_cli.corpus_tables import print_account
    from gdllm_cli.tables import print_scores
    from gdllm_cli.terminal import progress_bars, say
    from gdllm_core.corpora.catalog import read_corpus
    from gdllm_core.errors import InputError
    from gdllm_core.evaluation.report import write_report
    from gdllm_core.evaluation.transfer import evaluate_model
    from gdllm_core.settings import flatten
    from gdllm_core.storage import write_json
    from gdllm_flows.out_folder import check_writable, deliver_report

    started = time.perf_counter()
    settings = options.settings_from(None, config, assignments)
    check_writable(out)
    if (out / "probabilities.parquet").exists():
        raise InputError(f"{out} holds a run, whose results would be replaced. Choose another output folder.")

    with options.open_model(model, settings) as trained, TemporaryDirectory() as scratch:
        outputs = Path(scratch)
        loaded = read_corpus(corpus, settings=settings)
        print_account(loaded)
        with progress_bars() as display:
            metrics = evaluate_model(trained, loaded, outputs, display, keep_seen)
        stored = metrics | {
            "notes": [*loaded.account(), *metrics["notes"]],
            "seconds": {"evaluate": time.perf_counter() - started},
        }
        shown = trained.settings | settings.model_dump(include={"files", "labels", "splits", "hardware"})
        shown["trained on"] = shown.pop("corpus")
        write_json(outputs / "metrics.json", stored)
        write_report(stored, flatten(shown), outputs / "report.html")
        deliver_report(outputs, out)
    print_scores(metrics)
    say(f"Report: {out / 'report.html'}")
