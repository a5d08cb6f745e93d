"""The paper's Table 1: systems side by side."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

from gdllm_core.experiments.charts import draw
from gdllm_core.experiments.distances import ByDistance, paint_distances
from gdllm_core.experiments.estimates import Answers
from gdllm_core.experiments.findings import Findings, System
from gdllm_core.experiments.page import Plot, Section
from gdllm_core.experiments.published import reported
from gdllm_core.experiments.tables import Cell, Table
from gdllm_core.experiments.variants import AS_RUN


def compare_systems(findings: Sequence[Findings]) -> Section:
    scores: list[dict[str, Cell]] = [
        {"Corpus": found.corpus, "System": system.name, **_scores(system), **_cost(system)}
        for found in findings
        for system in found.systems
    ]
    tests: list[dict[str, Cell]] = [
        {"Corpus": found.corpus, "First": first.name, "Second": second.name}
        | paired_test(first.variants[AS_RUN], second.variants[AS_RUN], "First minus second")
        for found in findings
        for first, second in combinations(found.systems, 2)
    ]
    distances = {
        found.corpus: ByDistance.of({system.name: system.variants[AS_RUN] for system in found.systems})
        for found in findings
    }
    return Section(
        "Systems (Table 1)",
        "Each system is what “gdllm run” trains when given the same options.",
        [
            Table(
                "systems",
                "Measured. Time sums a run's stages, reused ones as when they ran; memory is their peak.",
                scores,
                intervals=["Micro-F1"],
            ),
            Table(
                "paired-tests",
                "Paired bootstrap on micro-F1. p is two-sided, and not corrected for the number of tests.",
                tests,
                intervals=["First minus second"],
                decimals={"p": 3},
            ),
            Plot("systems-by-distance", "Micro-F1 by distance.", draw(distances, paint_distances)),
            reported(
                "systems",
                "System",
                "Its micro-F1 is stated as having VAGUE excluded. Papers differ in this and in their test sets, so "
                "these may not be comparable with the scores above or with each other.",
                findings,
            ),
        ],
    )


def paired_test(first: Answers, second: Answers, column: str) -> dict[str, Cell]:
    difference = first.scores.micro_f1 - second.scores.micro_f1
    return {column: difference, "p": difference.p_value}


def headline(answers: Answers) -> dict[str, Cell]:
    scores = answers.scores
    return {"Precision": scores.precision, "Recall": scores.recall, "Micro-F1": scores.micro_f1}


def _scores(system: System) -> dict[str, Cell]:
    answers = system.variants[AS_RUN]
    sizes: dict[str, Cell] = {"Pairs": len(answers.gold), "Seeds": len(system.seeds)}
    return sizes | headline(answers) | {"Macro-F1": answers.scores.macro_f1}


def _cost(system: System) -> dict[str, Cell]:
    cost: dict[str, Cell] = {
        "Minutes": fmean(cost.seconds for cost in system.costs) / 60,
        "Peak GB": max(cost.memory_gb for cost in system.costs),
    }
    on_gpu = [cost.gpu_memory_gb for cost in system.costs if cost.gpu_memory_gb is not None]
    return cost | ({"GPU GB": max(on_gpu)} if on_gpu else {})
