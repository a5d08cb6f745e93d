"""The search for settings: first the fine-tune's, then the graph's over the best language model.

No trial runs `evaluate`, so the search never meets a test label.
"""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gdllm_core.errors import InputError
from gdllm_core.experiments.search import Space, Trial, as_config, best, finetune_space, graph_space, propose
from gdllm_core.settings import Settings, resolve_settings
from gdllm_core.storage import read_json
from gdllm_flows.full import graph, language_model, train
from gdllm_flows.out_folder import check_writable
from gdllm_tasks.artifacts import digest_of_value
from gdllm_tasks.pipeline import Artifacts, Pipeline, Request, open_pipeline, pipeline_under
from gdllm_tasks.preprocess import Preprocess
from gdllm_tasks.runs import FLOW_RUN, PARENT, open_run
from gdllm_tasks.site import Site
from gdllm_tasks.trials import History

log = logging.getLogger(__name__)

SEARCH = "gdllm.search"
CONFIG = "best.toml"


@dataclass(frozen=True, slots=True)
class Budget:
    finetune_trials: int
    graph_trials: int
    pinned: Collection[str]  # settings that are not searched


@dataclass(frozen=True, slots=True)
class Tuned:
    run_id: str
    config: str


def tune(site: Site, request: Request, budget: Budget, out: Path | None = None) -> Tuned:
    """Goes on with the latest search from the same settings, unless the request is forced."""
    start = request.settings
    phases = {
        "fine-tune": budget.finetune_trials if finetune_space(start, budget.pinned) else 0,
        "graph": budget.graph_trials if graph_space(start, budget.pinned) else 0,
    }
    if max(phases.values()) < 1:
        raise InputError("There is nothing to search. Allow some trials, or set fewer settings.")
    if out:
        check_writable(out)
    parameters = request.parameters()
    site.backbone(start.model, start.revision)

    tags = {SEARCH: digest_of_value((parameters, sorted(budget.pinned)))}
    own = {FLOW_RUN: site.flow_run} if site.flow_run else {}
    # A forced search is resumed only by a retry of its own flow run.
    earlier = site.store.find(tags | own if request.force else tags) if own or not request.force else []
    reopen = earlier[0].info.run_id if earlier else None
    with open_run(site.store, f"Tuning of {request.name()}", tags | own, reopen) as row:
        row.log_params(parameters)
        parent = pipeline_under(row, request, site)
        made = parent.run(Preprocess)
        settings, scores = start, list[float]()

        if phases["fine-tune"] > 0:
            space = finetune_space(start, budget.pinned)
            settings, scores = _search(parent, "fine-tune", space, phases["fine-tune"], train, made)
        if phases["graph"] > 0:
            # A forced search has just trained this model, unless it had no fine-tune trials.
            force = request.force and not scores
            parent = replace(parent, request=Request(settings, request.preset, force), label="best")
            made = language_model(parent, made)
            space = graph_space(settings, budget.pinned)
            settings, more = _search(parent, "graph", space, phases["graph"], graph, made)
            scores += more

        heading = (
            f"gdllm run --config {CONFIG}\n"
            f"Dev micro-F1 is {100 * max(scores):.1f}, against {100 * scores[0]:.1f} at the start. "
            f"As the best of {len(scores)} trials, it runs high."
        )
        config = as_config(settings.model_dump(exclude_defaults=True) | _chosen(settings), heading)
        site.store.client.log_text(row.id, config, CONFIG)
        row.log_metrics({"dev_micro_f1": max(scores)})
        if out:
            out.mkdir(parents=True, exist_ok=True)
            (out / CONFIG).write_text(config, encoding="utf-8")
        return Tuned(row.id, config)


def _chosen(settings: Settings) -> dict[str, Any]:
    """Written out even where they are the defaults, which a preset or a later release may not share."""
    return settings.model_dump(include={"model", "encoding", "finetune", "graph"})


def _search(
    parent: Pipeline,
    phase: str,
    space: Space,
    trials: int,
    steps: Callable[[Pipeline, Artifacts], Artifacts],
    made: Artifacts,
) -> tuple[Settings, list[float]]:
    """The best settings, and the score of each trial that has one."""
    request, site = parent.request, parent.site
    history = History(parent.row, (request.settings, space, parent.backbone, made["dataset"].digest))

    def settings_with(values: dict[str, Any]) -> Settings:
        return resolve_settings(request.preset, request.settings.model_dump(), values)

    def attempt(numbered: tuple[int, dict[str, Any]]) -> Trial:
        number, values = numbered
        name, own = f"{phase} trial {number}", replace(request, settings=settings_with(values))
        try:
            with open_pipeline(own, site, name, {PARENT: parent.row.id}) as pipeline:
                result = steps(pipeline, made)["dev.json"].fetch(site.store, pipeline.row.scratch)
                pipeline.row.log_metrics({"dev_micro_f1": (score := read_json(result)["micro_f1"])})
        except InputError as error:
            if number == 1:
                raise
            log.warning("%s failed, and counts as the worst: %s", name, error)
            return Trial(values, None)
        log.info("%s of %d: dev micro-F1 %.1f", name, trials, 100 * score)
        return Trial(values, score)

    if history.trials:
        log.info("Resuming after %d %s trials.", len(history.trials), phase)
    while (done := len(history.trials)) < trials:
        proposals = propose(space, request.settings, history.trials, min(site.parallel, trials - done))
        for trial in site.each(attempt, enumerate(proposals, done + 1)):
            history.add(trial)
    scores = [trial.score for trial in history.trials if trial.score is not None]
    return settings_with(best(history.trials).values), scores
