"""gdllm compare and gdllm study"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gdllm_cli import options

if TYPE_CHECKING:
    from gdllm_core.experiments.plan import PlannedRun
    from gdllm_flows.compare import Report

Presets = Annotated[list[str] | None, Option("--preset", metavar="NAME", help=f"{options.PRESETS} Repeatable.")]
Corpora = Annotated[list[str] | None, Option("--corpus", metavar="NAME|PATH", help=f"{options.CORPORA} Repeatable.")]
Models = Annotated[list[str] | None, Option("--model", metavar="NAME|PATH", help=f"{options.MODELS} Repeatable.")]
Encodings = Annotated[list[str] | None, Option("--encoding", metavar="NAME", help=f"{options.ENCODINGS} Repeatable.")]
Graphs = Annotated[list[str] | None, Option("--graph", metavar="NAME", help=f"{options.GRAPHS} Repeatable.")]
Seeds = Annotated[list[int] | None, Option("--seed", metavar="N", help="Repeatable. By default 0, 1 and 2.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to put report.html, tables/ and figures/.")]
ZeroShotModel = Annotated[
    str | None, Option(metavar="NAME|PATH", help="The local model to prompt, or none. By default a small one.")
]
EndpointUrl = Annotated[
    str | None, Option(metavar="URL", help="An OpenAI-compatible address. The test pairs' sentences are sent to it.")
]
EndpointModel = Annotated[str | None, Option(metavar="NAME", help="The model to ask at --endpoint, such as gpt-4o.")]

SHOWN = ("systems", "paired-tests", "reported-systems", "ablations", "zero-shot")


def compare(
    presets: Presets = None,
    corpora: Corpora = None,
    models: Models = None,
    encodings: Encodings = None,
    graphs: Graphs = None,
    seeds: Seeds = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: options.Force = False,
    out: Out = None,
) -> None:
    """Train several systems with several seeds, and test their differences."""
    runs = _plan(presets, models, encodings, graphs, corpora, seeds, config, assignments)

    from gdllm_cli.terminal import progress_bars
    from gdllm_flows import compare as flow
    from gdllm_flows.local import locally

    with progress_bars() as display:
        report = locally(lambda site: flow.compare(site, runs, force, out), display)
    _print(report, out)


def study(
    presets: Presets = None,
    corpora: Corpora = None,
    models: Models = None,
    encodings: Encodings = None,
    graphs: Graphs = None,
    seeds: Seeds = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: options.Force = False,
    out: Out = None,
    zero_shot_model: ZeroShotModel = None,
    endpoint: EndpointUrl = None,
    endpoint_model: EndpointModel = None,
) -> None:
    """Make every table and figure of the paper for your own backbone."""
    from gdllm_core.zero_shot.settings import ZeroShotModels

    runs = _plan(presets, models, encodings, graphs, corpora, seeds, config, assignments)
    prompted = ZeroShotModels.parse(zero_shot_model, endpoint, endpoint_model)

    from gdllm_cli.terminal import progress_bars
    from gdllm_flows import study as flow
    from gdllm_flows.local import locally

    with progress_bars() as display:
        report = locally(lambda site: flow.study(site, runs, prompted, force, out), display)
    _print(report, out)


def _plan(
    presets: Presets,
    models: Models,
    encodings: Encodings,
    graphs: Graphs,
    corpora: Corpora,
    seeds: Seeds,
    config: options.Config,
    assignments: options.Assignments,
) -> list["PlannedRun"]:
    from gdllm_core.experiments.plan import Grid
    from gdllm_core.settings import parse_overrides, read_config

    layers = read_config(config) if config else {}, parse_overrides(assignments or ())
    return Grid(presets or (), models or (), encodings or (), graphs or (), corpora or (), seeds or (), *layers).runs()


def _print(report: "Report", out: Path | None) -> None:
    from gdllm_cli.tables import print_table
    from gdllm_cli.terminal import say
    from gdllm_core.experiments.tables import Table

    for block in (block for section in report.sections for block in section.shown()):
        if isinstance(block, Table) and block.name in SHOWN:
            table = block.without("Precision", "Recall", "Macro-F1")  # to fit a terminal
            say(f"\n{table.caption}")
            for group, rows in table.groups().items():
                say(f"\n{group}")
                print_table(table.header()[table.grouped :], rows)
    say(f"MLflow run: {report.run_id}")
    say(f"Report: {out / 'report.html'}" if out else "For the report and its tables, repeat this with --out DIR.")
