"""A pipeline's MLflow run: one row with all the settings, and the stages' runs under it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Self

from gdllm_core.errors import InputError
from gdllm_core.language.hub import Backbone
from gdllm_core.settings import Settings, flatten
from gdllm_tasks import memory
from gdllm_tasks.artifacts import Artifact, digest_of_value
from gdllm_tasks.execution import STAGE_RUN, outputs_of
from gdllm_tasks.failures import URL_SECRET
from gdllm_tasks.runs import FLOW_RUN, PARENT, OpenRun, open_run
from gdllm_tasks.site import Site
from gdllm_tasks.stage import Job, Stage

REQUEST = "gdllm.request"
WORK_SECONDS = "work_seconds"

Artifacts = dict[str, Artifact]


@dataclass(frozen=True, slots=True)
class Request:
    """What the user asked for. The settings already include the preset's."""

    settings: Settings
    preset: str
    force: bool = False

    def parameters(self) -> dict[str, Any]:
        """What is logged, once it is clear that none of it is a secret."""
        parameters = {"preset": self.preset, **flatten(self.settings.model_dump())}
        for name, value in parameters.items():
            if URL_SECRET.search(str(value)):
                raise InputError(f"The setting {name} holds a credential, and settings are logged. Leave it out.")
        return parameters

    def corpus(self) -> str:
        return PurePath(self.settings.corpus).stem

    def name(self) -> str:
        settings = self.settings
        model = PurePath(settings.model).name
        return f"{model} on {self.corpus()} ({settings.encoding}, {settings.graph.kind}, seed {settings.seed})"


@dataclass(frozen=True, slots=True)
class StageRecord:
    run_id: str
    reused: bool
    metrics: Mapping[str, float]

    @property
    def seconds(self) -> float:
        """Spent by this pipeline run: 0 when reused."""
        return 0.0 if self.reused else self.metrics["seconds"]


@dataclass(frozen=True, slots=True)
class Pipeline:
    request: Request
    backbone: Backbone
    row: OpenRun
    site: Site
    label: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    stages: dict[str, StageRecord] = field(default_factory=dict)

    def run(self, stage: type[Stage], **inputs: Artifact) -> Artifacts:
        """The stage's outputs, by name."""
        job = Job(
            stage=stage.name,
            pipeline_run_id=self.row.id,
            settings=self.request.settings,
            backbone=self.backbone,
            inputs=inputs,
            force=self.request.force,
            label=self.label,
            options=dict(self.options),
        )
        self.site.launch(job)
        client = self.row.store.client
        run = client.get_run(client.get_run(self.row.id).data.tags[STAGE_RUN + job.name])
        self.stages[stage.name] = StageRecord(run.info.run_id, run.data.tags[PARENT] != self.row.id, run.data.metrics)
        return outputs_of(run)

    def branch(self, label: str, settings: Settings | None = None, **options: Any) -> Self:
        """For further runs of a stage under the same row. `label` tells them apart, and is never a user's text."""
        request = replace(self.request, settings=settings or self.request.settings)
        return replace(self, request=request, label=label, options=options, stages={})

    def cost(self) -> dict[str, float]:
        """What the stages took when they ran, be it in this pipeline run or in one that it reused."""
        measured = [stage.metrics for stage in self.stages.values()]
        cost = {WORK_SECONDS: sum(metrics["seconds"] for metrics in measured)}
        for name in (memory.HOST, memory.GPU):
            if peaks := [metrics[name] for metrics in measured if name in metrics]:
                cost[name] = max(peaks)
        return cost


@contextmanager
def open_pipeline(
    request: Request, site: Site, name: str | None = None, tags: Mapping[str, str] | None = None
) -> Iterator[Pipeline]:
    """Checks the model and opens the row."""
    parameters = request.parameters()
    backbone = site.backbone(request.settings.model, request.settings.revision)
    with open_row(site, name or request.name(), request, tags or {}) as row:
        row.log_params(parameters)
        row.set_tags({"gdllm.model_fingerprint": backbone.fingerprint, "gdllm.force": str(request.force)})
        yield (pipeline := pipeline_under(row, request, site))
        row.log_metrics(pipeline.cost())


def pipeline_under(row: OpenRun, request: Request, site: Site) -> Pipeline:
    return Pipeline(request, site.backbone(request.settings.model, request.settings.revision), row, site)


@contextmanager
def open_row(site: Site, name: str, request: object, tags: Mapping[str, str]) -> Iterator[OpenRun]:
    """A Prefect flow run that is retried gets the row that it had for this request."""
    own = {FLOW_RUN: site.flow_run, REQUEST: digest_of_value((name, request))} if site.flow_run else {}
    earlier = next((run.info.run_id for run in site.store.find(own)), None) if own else None
    with open_run(site.store, name, {**tags, **own}, reopen=earlier) as row:
        yield row
