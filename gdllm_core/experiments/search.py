"""Bayesian search over settings, with Optuna's Gaussian-process sampler."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from gdllm_core.settings import Settings, flatten

Space = dict[str, BaseDistribution]

RANDOM_TRIALS = 5


@dataclass(frozen=True, slots=True)
class Trial:
    values: dict[str, Any]
    score: float | None  # dev micro-F1, or None if training failed


def finetune_space(start: Settings, pinned: Collection[str]) -> Space:
    recipe = start.finetune
    space: Space = {
        "finetune.learning_rate": _around(recipe.learning_rate, 4),
        "finetune.rank": _around(recipe.rank, 4),
        "finetune.step_pairs": _around(recipe.step_pairs, 2),
    }
    if start.encoding == "one-pass":
        space["finetune.window_tokens"] = _around(recipe.window_tokens, 2, lowest=32)
    return {key: values for key, values in space.items() if key not in pinned}


def graph_space(start: Settings, pinned: Collection[str]) -> Space:
    graph = start.graph.resolved()
    relational: Space = {
        "graph.prior": _around(graph.prior, 10),
        "graph.paths": IntDistribution(0, max(64, graph.paths)),
    }
    of_the_paper: Space = {
        "graph.learning_rate": _around(graph.learning_rate, 10),
        "graph.epochs": _around(graph.epochs, 3),
        "graph.layers": IntDistribution(1, max(3, graph.layers)),
        "graph.heads": _around(graph.heads, 2),
        "graph.width": _around(graph.width, 4),
        "graph.edges": CategoricalDistribution(["all", "scored"]),
    }
    space = {"relational": relational, "none": {}}.get(graph.kind, of_the_paper)
    return {key: values for key, values in space.items() if key not in pinned}


def propose(space: Space, start: Settings, history: Sequence[Trial], count: int) -> list[dict[str, Any]]:
    """The next values to try. The first trial is `start` itself, so the search never ends on something worse.

    They depend on the arguments alone, so a search that is resumed goes on as it would have.
    """
    if not history:
        values = flatten(start.model_dump() | {"graph": start.graph.resolved().model_dump()})
        return [{key: values[key] for key in space}]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.GPSampler(seed=(1009 * start.seed + len(history)) % 2**32, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    worst = min(trial.score for trial in history if trial.score is not None)
    for trial in history:
        score = worst if trial.score is None else trial.score
        study.add_trial(optuna.trial.create_trial(params=trial.values, distributions=space, value=score))
    return [study.ask(space).params for _ in range(count)]


def best(history: Sequence[Trial]) -> Trial:
    """Of equal trials, the earliest."""
    return max(history, key=lambda trial: -1.0 if trial.score is None else trial.score)


def as_config(values: Mapping[str, Any], heading: str) -> str:
    """Nested settings as TOML, whose strings, numbers, booleans and lists are written as JSON's are."""

    def lines(table: Mapping[str, Any], prefix: str) -> list[str]:
        found = []
        for key, value in sorted(table.items(), key=lambda item: isinstance(item[1], Mapping)):
            name = prefix + (key if key.isascii() and key.isidentifier() else json.dumps(key, ensure_ascii=False))
            if isinstance(value, Mapping):
                found += lines(value, f"{name}.")
            elif value is not None:
                found.append(f"{name} = {json.dumps(value, ensure_ascii=False)}")
        return found

    return "\n".join([*(f"# {line}" for line in heading.splitlines()), *lines(values, ""), ""])


def _around(value: float, factor: float, lowest: int = 1) -> BaseDistribution:
    if isinstance(value, int):
        return IntDistribution(max(lowest, int(value / factor)), int(value * factor), log=True)
    return FloatDistribution(value / factor, value * factor, log=True)
