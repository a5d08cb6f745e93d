"""A pipeline's MLflow run: one row with all the settings, and the stages' runs under it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePath

from gdllm_core.errors import InputError
from gdllm_core.language.hub import Backbone, resolve_backbone
from gdllm_core.settings import Settings, flatten
from gdllm_tasks.artifacts import Artifact, digest_of_value
from gdllm_tasks.execution import STAGE_RUN, outputs_of
from gdllm_tasks.failures import URL_SECRET
from gdllm_tasks.runs import FLOW_RUN, PARENT, OpenRun, open_run
from gdllm_tasks.stage import Job, Stage
from gdllm_tasks.store import Store

REQUEST = "gdllm.request"

# Has a job executed, here or on a worker. Returns when it has finished, and raises if it failed.
Launcher = Callable[[Job], None]


@dataclass(frozen=True, slots=True)
class Request:
    """What the user asked for. The settings already include the preset's."""

    settings: Settings
    preset: str
    force: bool = False


@dataclass(frozen=True, slots=True)
class StageRecord:
    run_id: str
    reused: bool
    seconds: float  # spent by this pipeline run: 0 when reused


@dataclass(frozen=True, slots=True)
class Pipeline:
    request: Request
    backbone: Backbone
    row: OpenRun
    launch: Launcher
    stages: dict[str, StageRecord] = field(default_factory=dict)

    def run(self, stage: type[Stage], **inputs: Artifact) -> Mapping[str, Artifact]:
        """The stage's outputs, by name."""
        job = Job(
            stage=stage.name,
            pipeline_run_id=self.row.id,
            settings=self.request.settings,
            backbone=self.backbone,
            inputs=inputs,
            force=self.request.force,
        )
        self.launch(job)
        client = self.row.store.client
        run = client.get_run(client.get_run(self.row.id).data.tags[STAGE_RUN + stage.name])
        reused = run.data.tags[PARENT] != self.row.id
        self.stages[stage.name] = StageRecord(run.info.run_id, reused, 0.0 if reused else run.data.metrics["seconds"])
        return outputs_of(run)


@contextmanager
def open_pipeline(request: Request, store: Store, launch: Launcher, flow_run: str | None = None) -> Iterator[Pipeline]:
    """Checks the model and opens the row. A Prefect flow run that is retried gets the row it had."""
    settings = request.settings
    parameters = {"preset": request.preset, **flatten(settings.model_dump())}
    for name, value in parameters.items():
        if URL_SECRET.search(str(value)):
            raise InputError(f"The setting {name} holds a credential, and settings are logged. Leave it out.")
    backbone = resolve_backbone(settings.model, settings.revision)

    tags = {FLOW_RUN: flow_run, REQUEST: digest_of_value(request)} if flow_run else {}
    earlier = next((run.info.run_id for run in store.find(tags)), None) if flow_run else None
    with open_run(store, _name(settings), tags, reopen=earlier) as row:
        row.log_params(parameters)
        row.set_tags({"gdllm.model_fingerprint": backbone.fingerprint, "gdllm.force": str(request.force)})
        yield Pipeline(request, backbone, row, launch)


def _name(settings: Settings) -> str:
    model, corpus = PurePath(settings.model).name, PurePath(settings.corpus).stem
    return f"{model} on {corpus} ({settings.encoding}, {settings.graph.kind}, seed {settings.seed})"
