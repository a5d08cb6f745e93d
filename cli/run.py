"""gdllm run"""

from gdllm_cli import options


def run(
    preset: options.Preset = None,
    corpus: options.Corpus = None,
    model: options.Model = None,
    encoding: options.Encoding = None,
    graph: options.Graph = None,
    seed: options.Seed = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    force: options.Force = False,
    out: options.Out = None,
) -> None:
    """Train and evaluate on this machine, reusing finished stages."""
    from gdllm_core.settings import DEFAULT_PRESET

    flags = {"corpus": corpus, "model": model, "encoding": encoding, "graph": graph, "seed": seed}
    settings = options.settings_from(preset, config, assignments, flags)

    from gdllm_cli.tables import print_scores
    from gdllm_cli.terminal import progress_bars, say
    from gdllm_flows.local import run_locally
    from gdllm_tasks.pipeline import Request

    with progress_bars() as display:
        metrics = run_locally(Request(settings, preset or DEFAULT_PRESET, force), display, out)
    print_scores(metrics)
    say(f"MLflow run: {metrics['mlflow_run_id']}")
    say(f"Report: {out / 'report.html'}" if out else "For the model and the report, repeat this with --out DIR.")
