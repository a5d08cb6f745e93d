import pytest

from gdllm_core.experiments.plan import Grid
from gdllm_core.experiments.variants import FULL, NO_LP, NO_PI, variants
from gdllm_core.settings import resolve_settings


def test_the_papers_comparison_has_three_seeds_of_each_system_on_each_corpus():
    runs = Grid(presets=["llama", "qwen"], corpora=["tbdense", "matres"]).runs()
    assert [(run.system, run.settings.corpus, run.settings.seed) for run in runs] == [
        (system, corpus, seed)
        for system in ("Llama-3.1-8B", "Qwen2.5-7B")
        for corpus in ("tbdense", "matres")
        for seed in range(3)
    ]


@pytest.mark.parametrize(
    ("grid", "names"),
    [
        ({"models": ["a/m", "b/m", "a/m"]}, ["a/m", "b/m"]),
        ({"models": ["a/m"], "graphs": ["paper", "none"]}, ["m (paper)", "m (none)"]),
        ({"models": ["m"], "presets": ["cpu", "qwen-fast"]}, ["m (cpu)", "m (qwen-fast)"]),
        ({"models": ["m"], "presets": ["llama", "qwen"]}, ["m"]),
    ],
)
def test_systems_are_named_by_what_differs_and_never_repeat(grid, names):
    assert [run.system for run in Grid(**grid, seeds=[4, 4]).runs()] == names


def test_default_seeds_follow_the_configs():
    assert [run.settings.seed for run in Grid(config={"seed": 7}).runs()] == [7, 8, 9]


def test_an_ablation_changes_one_thing_and_keeps_the_users_other_settings():
    graphs = {name: own.graph for name, own in variants(resolve_settings(None, {"graph.epochs": 5})).items()}
    assert (graphs[FULL].kind, graphs[FULL].layers, graphs[FULL].edges, graphs[FULL].epochs) == ("paper", 2, "all", 5)
    for name in (NO_LP, NO_PI):
        assert graphs[name] != graphs[FULL] == graphs[name].model_copy(update={"evidence": "soft"})
