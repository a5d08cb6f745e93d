"""A comparison that also trains every ablation over each language model, and prompts untuned models."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path, PurePath

from gdllm_core.experiments.plan import PlannedRun
from gdllm_core.experiments.study import study_sections
from gdllm_core.experiments.variants import ABLATIONS, AS_RUN, variants
from gdllm_core.zero_shot.settings import ZeroShotModels
from gdllm_flows.compare import Report, experiment
from gdllm_flows.full import evaluate, graph
from gdllm_tasks.ask import Ask
from gdllm_tasks.experiment import Outcome
from gdllm_tasks.pipeline import Artifacts, Pipeline
from gdllm_tasks.project import Project
from gdllm_tasks.prompt import Prompt
from gdllm_tasks.site import Site
from gdllm_tasks.stage import Stage
from gdllm_tasks.zero_shot import ZeroShot


def study(
    site: Site, runs: Sequence[PlannedRun], prompted: ZeroShotModels, force: bool, out: Path | None = None
) -> Report:
    backbone = site.backbone(prompted.local) if prompted.local else None

    def extend(pipeline: Pipeline, outcome: Outcome) -> None:
        run, made = outcome.run, outcome.variants[AS_RUN]
        on_corpus = [other for other in runs if other.settings.corpus == run.settings.corpus]
        if run is on_corpus[0]:
            if backbone:
                local = replace(pipeline.branch("local"), backbone=backbone)
                outcome.zero_shot[PurePath(backbone.name).name] = _zero_shot(local, Prompt, made)
            if prompted.hosted:
                hosted = pipeline.branch("hosted", **asdict(prompted.hosted))
                outcome.zero_shot[f"{prompted.hosted.model} (hosted)"] = _zero_shot(hosted, Ask, made)

        branches = [pipeline.branch(name, settings) for name, settings in variants(run.settings).items()]
        scored = site.each(lambda branch: evaluate(branch, graph(branch, made), raw_text=False), branches)
        outcome.variants |= zip((branch.label for branch in branches), scored, strict=True)

        if run is next(other for other in on_corpus if other.system == run.system):
            inputs = {name: outcome.variants[name]["graph"] for name in ABLATIONS}
            inputs |= {name: made[name] for name in ("dataset", "answers")}
            points = pipeline.branch("t-sne").run(Project, probabilities=made["probabilities.parquet"], **inputs)
            outcome.projection = points["points.parquet"]

    return experiment(site, "Study", runs, force, out, study_sections, extend)


def _zero_shot(pipeline: Pipeline, stage: type[Stage], made: Artifacts) -> Artifacts:
    probabilities = pipeline.run(stage, dataset=made["dataset"])["probabilities.parquet"]
    return pipeline.run(ZeroShot, dataset=made["dataset"], answers=made["answers"], probabilities=probabilities)
