"""The end of a comparison or a study: gathering what its runs made, and storing the report."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gdllm_core.errors import InputError
from gdllm_core.experiments.estimates import Answers
from gdllm_core.experiments.findings import Cost, Findings, System, ZeroShot
from gdllm_core.experiments.page import Section, write_page
from gdllm_core.experiments.plan import PlannedRun
from gdllm_core.labels import LabelSet
from gdllm_core.settings import flatten
from gdllm_core.storage import read_json
from gdllm_tasks import memory
from gdllm_tasks.artifacts import Artifact
from gdllm_tasks.pipeline import WORK_SECONDS, Artifacts
from gdllm_tasks.runs import OpenRun

Fetch = Callable[[Artifact], Path]


@dataclass(slots=True)
class Outcome:
    """What one pipeline run of an experiment made."""

    run: PlannedRun
    cost: Mapping[str, float]
    majority: str
    variants: dict[str, Artifacts]
    projection: Artifact | None = None
    zero_shot: dict[str, Artifacts] = field(default_factory=dict)  # by the prompted model's name


def require_test_labels(row: OpenRun, made: Artifacts) -> None:
    corpus = read_json(made["corpus.json"].fetch(row.store, row.scratch / "checked"))
    if not any(corpus["splits"]["test"]["labels"].values()):
        raise InputError(f"{corpus['name']}: systems are compared on the test split, and it has no labels.")


def report(
    row: OpenRun, title: str, outcomes: Sequence[Outcome], sections: Callable[[Sequence[Findings]], list[Section]]
) -> tuple[list[Section], Path]:
    """The report's sections, and its folder, which lasts until `row` closes."""

    def fetch(artifact: Artifact) -> Path:
        path = row.scratch / artifact.digest / artifact.path
        return path if path.exists() else artifact.fetch(row.store, path.parent)

    corpora: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        corpora.setdefault(outcome.run.settings.corpus, []).append(outcome)
    content = sections([_findings(corpus, own, fetch) for corpus, own in corpora.items()])

    settings: dict[str, dict[str, None]] = {}
    for outcome in outcomes:
        for key, value in flatten(outcome.run.settings.model_dump()).items():
            if value not in (None, (), {}):
                settings.setdefault(key, {})[str(value)] = None
    folder = row.scratch / "outputs"
    write_page(title, content, {key: ", ".join(values) for key, values in settings.items()}, folder)
    row.store.client.log_artifacts(row.id, str(folder))
    return content, folder


def _findings(name: str, outcomes: Sequence[Outcome], fetch: Fetch) -> Findings:
    made = next(iter(outcomes[0].variants.values()))
    labels = LabelSet.load(read_json(fetch(made["dataset"]) / "labels.json"))
    counts = sum(
        (Counter(split["labels"]) for split in read_json(fetch(made["corpus.json"]))["splits"].values()), Counter[str]()
    )
    if len({own["answers"].digest + own["dataset"].digest for run in outcomes for own in run.variants.values()}) > 1:
        raise InputError(f"{name} changed while the experiment ran. Run it again.")

    def answers(family: str, tables: Sequence[Artifact]) -> Answers:
        return Answers.read(family, labels, [fetch(table) for table in tables])

    def system(name: str) -> System:
        runs = [outcome for outcome in outcomes if outcome.run.system == name]
        family = next(other.run.system for other in outcomes if other.run.language_model == runs[0].run.language_model)
        return System(
            name,
            [outcome.run.settings.seed for outcome in runs],
            [Cost(run.cost[WORK_SECONDS], run.cost[memory.HOST], run.cost.get(memory.GPU)) for run in runs],
            {
                key: answers(family, [run.variants[key]["predictions.parquet"] for run in runs])
                for key in runs[0].variants
            },
            fetch(runs[0].projection) if runs[0].projection else None,
        )

    return Findings(
        name,
        labels,
        [counts[label] for label in labels.names],
        outcomes[0].majority,
        [system(name) for name in dict.fromkeys(outcome.run.system for outcome in outcomes)],
        [
            ZeroShot(model, answers(model, [own["prompted.parquet"]]), answers(model, [own["refined.parquet"]]))
            for outcome in outcomes
            for model, own in outcome.zero_shot.items()
        ],
    )
