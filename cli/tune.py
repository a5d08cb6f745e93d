"""gdllm tune"""

from pathlib import Path
from typing import Annotated

from typer import Option

from gdllm_cli import options
from gdllm_core.experiments import DEFAULT_TRIALS

FinetuneTrials = Annotated[int, Option(metavar="N", min=0, help="How many fine-tunes to try in all.")]
GraphTrials = Annotated[int, Option(metavar="N", min=0, help="How many graphs to try over the best of them.")]
Force = Annotated[bool, Option("--force", help="Start a new search rather than go on with the last.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to put best.toml.")]


def tune(
    preset: options.Preset = None,
    corpus: options.Corpus = None,
    model: options.Model = None,
    encoding: options.Encoding = None,
    graph: options.Graph = None,
    seed: options.Seed = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: Force = False,
    out: Out = None,
    finetune_trials: FinetuneTrials = DEFAULT_TRIALS["finetune"],
    graph_trials: GraphTrials = DEFAULT_TRIALS["graph"],
) -> None:
    """Search on dev for settings, and print a config for `gdllm run`. What --set names is not searched."""
    from gdllm_core.settings import DEFAULT_PRESET, parse_overrides

    flags = {"corpus": corpus, "model": model, "encoding": encoding, "graph": graph, "seed": seed}
    pinned = parse_overrides(assignments or ())
    settings = options.settings_from(preset, config, assignments, flags)

    from gdllm_cli.terminal import progress_bars, say, stderr
    from gdllm_flows import tune as flow
    from gdllm_flows.local import locally
    from gdllm_tasks.pipeline import Request

    request = Request(settings, preset or DEFAULT_PRESET, force)
    budget = flow.Budget(finetune_trials, graph_trials, pinned)
    with progress_bars() as display:
        tuned = locally(lambda site: flow.tune(site, request, budget, out), display)
    say(tuned.config.rstrip())
    stderr.print(f"MLflow run: {tuned.run_id}" + (f"\nConfig: {out / flow.CONFIG}" if out else ""), soft_wrap=True)
