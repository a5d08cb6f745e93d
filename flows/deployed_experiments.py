"""The Prefect flows behind gdllm/compare, gdllm/study and gdllm/tune.

Each imports its work when it runs, which spares `gdllm up` the plotting and search libraries.
"""

import logging
from collections.abc import Sequence
from typing import TypeVar

from prefect import flow

from gdllm_core.experiments import DEFAULT_TRIALS
from gdllm_core.experiments.plan import Grid
from gdllm_core.settings import DEFAULT_PRESET, flatten, resolve_settings
from gdllm_core.zero_shot.settings import DEFAULT_MODEL, ZeroShotModels
from gdllm_flows.deployed import Overrides, as_layer
from gdllm_flows.dispatch import on_pools
from gdllm_flows.states import reporting_failure
from gdllm_tasks.pipeline import Request

log = logging.getLogger(__name__)

Value = TypeVar("Value", str, int)
Names = list[str] | str | None

PAPER_PRESETS = ["llama", "qwen"]
BENCHMARKS = ["tbdense", "matres"]
PARALLEL = 4


@flow(name="gdllm", persist_result=False)
@reporting_failure
def compare_on_pools(
    preset: Names = PAPER_PRESETS,
    corpus: Names = BENCHMARKS,
    model: Names = None,
    encoding: Names = None,
    graph: Names = None,
    seed: list[int] | int | None = None,
    overrides: Overrides = None,
    force: bool = False,
    parallel: int = PARALLEL,
) -> None:
    """Train every system on every corpus with every seed, and report on them side by side.

    Args:
        preset: One preset or several. If `model` is given and this is left as it is, cpu.
        corpus: One corpus or several.
        model: One model or several, in place of each preset's.
        encoding: One encoding or both.
        graph: One graph model or several.
        seed: One seed or several. By default 0, 1 and 2.
        overrides: Any other settings, as {"finetune.epochs": 3} or as finetune.epochs=3.
        force: Redo the stages that have finished before.
        parallel: How many runs are under way at once.
    """
    from gdllm_flows.compare import compare

    preset = None if model and preset == PAPER_PRESETS else preset
    runs = _grid(preset, model, encoding, graph, corpus, seed, overrides).runs()
    log.info("The report is in MLflow run %s.", compare(on_pools(parallel), runs, force).run_id)


@flow(name="gdllm", persist_result=False)
@reporting_failure
def study_on_pools(
    preset: Names = DEFAULT_PRESET,
    corpus: Names = None,
    model: Names = None,
    encoding: Names = None,
    graph: Names = None,
    seed: list[int] | int | None = None,
    overrides: Overrides = None,
    force: bool = False,
    parallel: int = PARALLEL,
    zero_shot_model: str = DEFAULT_MODEL,
    endpoint: str | None = None,
    endpoint_model: str | None = None,
) -> None:
    """Every table and figure of the paper. The other parameters are those of gdllm/compare.

    Args:
        zero_shot_model: The instruction model that is prompted on the GPU pool, or none.
        endpoint: An OpenAI-compatible address. The test pairs' sentences are sent to it.
        endpoint_model: The model to ask there.
    """
    from gdllm_flows.study import study

    runs = _grid(preset, model, encoding, graph, corpus, seed, overrides).runs()
    prompted = ZeroShotModels.parse(zero_shot_model, endpoint, endpoint_model)
    log.info("The report is in MLflow run %s.", study(on_pools(parallel), runs, prompted, force).run_id)


@flow(name="gdllm", persist_result=False)
@reporting_failure
def tune_on_pools(
    preset: str = DEFAULT_PRESET,
    corpus: str | None = None,
    model: str | None = None,
    encoding: str | None = None,
    graph: str | None = None,
    seed: int | None = None,
    overrides: Overrides = None,
    force: bool = False,
    parallel: int = PARALLEL,
    finetune_trials: int = DEFAULT_TRIALS["finetune"],
    graph_trials: int = DEFAULT_TRIALS["graph"],
) -> None:
    """Search for settings on dev. The other parameters are those of gdllm/full.

    Args:
        overrides: Settings that are fixed, and not searched.
        force: Start a new search rather than go on with the last.
        parallel: How many trials are under way at once.
        finetune_trials: How many fine-tunes to try in all.
        graph_trials: How many graphs to try over the best of them.
    """
    from gdllm_flows.tune import Budget, tune

    flags = {"corpus": corpus, "model": model, "encoding": encoding, "graph": graph, "seed": seed}
    request = Request(resolve_settings(preset, flags, pinned := as_layer(overrides)), preset, force)
    tuned = tune(on_pools(parallel), request, Budget(finetune_trials, graph_trials, flatten(pinned)))
    log.info("This config is in MLflow run %s:\n%s", tuned.run_id, tuned.config)


def _grid(
    preset: Names,
    model: Names,
    encoding: Names,
    graph: Names,
    corpus: Names,
    seed: list[int] | int | None,
    overrides: Overrides,
) -> Grid:
    presets, models, encodings, graphs, corpora = map(_several, (preset, model, encoding, graph, corpus))
    return Grid(presets, models, encodings, graphs, corpora, _several(seed), overrides=as_layer(overrides))


def _several(values: list[Value] | Value | None) -> Sequence[Value]:
    return () if values is None else values if isinstance(values, list) else [values]
