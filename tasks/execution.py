"""Running a job: reuse a finished stage with the same key, or do the work in an MLflow run of its own."""

import importlib
import logging
import time
from collections.abc import Mapping

from mlflow.entities import Run

from gdllm_core.monitor import Monitor
from gdllm_core.settings import flatten
from gdllm_tasks.artifacts import Artifact, DamagedArtifactError, digest_of
from gdllm_tasks.ask import Ask
from gdllm_tasks.checkpoints import Checkpoints
from gdllm_tasks.code import core_imports
from gdllm_tasks.evaluate import Evaluate
from gdllm_tasks.export import Export
from gdllm_tasks.finetune import Finetune
from gdllm_tasks.memory import peak_memory
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.predict import Predict
from gdllm_tasks.preprocess import Preprocess
from gdllm_tasks.pretrain import Pretrain
from gdllm_tasks.project import Project
from gdllm_tasks.prompt import Prompt
from gdllm_tasks.runs import PARENT, open_run, scratch_folder
from gdllm_tasks.shard import Shard
from gdllm_tasks.stage import Job, Stage
from gdllm_tasks.store import Store
from gdllm_tasks.train_graph import TrainGraph
from gdllm_tasks.zero_shot import ZeroShot

log = logging.getLogger(__name__)

_PIPELINE = Preprocess, Pretrain, Finetune, Export, TrainGraph, Evaluate
STAGES: dict[str, type[Stage]] = {
    stage.name: stage for stage in (*_PIPELINE, Project, Prompt, Ask, ZeroShot, Shard, Predict)
}

KEY = "gdllm.key"
OUTPUT = "gdllm.output."  # + the output's name, on a stage's run: its digest
STAGE_RUN = "gdllm.stage."  # + the job's name, on a pipeline's run: the run that holds the stage's outputs


def execute(job: Job, store: Store, display: Monitor, tags: Mapping[str, str]) -> None:
    """Links the job's pipeline run to a finished run of its stage. A new run gets `tags`."""
    stage = STAGES[job.stage](job)
    started = time.perf_counter()
    stage.parameters()  # Preprocessing reads its corpus for these.
    preparing = time.perf_counter() - started
    # A forced run takes nothing from other pipeline runs, but a retry may still use its own earlier work.
    same_work = {KEY: stage.key()} | ({PARENT: job.pipeline_run_id} if job.force else {})
    if run_id := _reusable(store, same_work):
        log.info("%s: reused from MLflow run %s", job.name, run_id)
    else:
        run_id = _compute(stage, store, display, same_work, tags, preparing)
    store.client.set_tag(job.pipeline_run_id, STAGE_RUN + job.name, run_id)


def outputs_of(run: Run) -> dict[str, Artifact]:
    digests = {tag.removeprefix(OUTPUT): digest for tag, digest in run.data.tags.items() if tag.startswith(OUTPUT)}
    return {name: Artifact(run_id=run.info.run_id, path=name, digest=digest) for name, digest in digests.items()}


def _reusable(store: Store, same_work: Mapping[str, str]) -> str | None:
    for run in store.find(same_work, "FINISHED"):
        with scratch_folder(store) as scratch:
            try:
                if [output.fetch(store, scratch) for output in outputs_of(run).values()]:
                    return str(run.info.run_id)
            except DamagedArtifactError as error:
                log.warning("Not reusing a finished stage. %s", error)
    return None


def _compute(
    stage: Stage,
    store: Store,
    display: Monitor,
    same_work: Mapping[str, str],
    tags: Mapping[str, str],
    preparing: float,
) -> str:
    job = stage.job
    with open_run(store, job.name, {**tags, **same_work, PARENT: job.pipeline_run_id}) as run:
        run.log_params(flatten(stage.parameters()))
        inputs = {name: artifact.fetch(store, run.scratch / "in" / name) for name, artifact in job.inputs.items()}
        out = run.scratch / "out"
        out.mkdir()
        monitor = RunMonitor(run, Checkpoints(run, same_work), display)
        for module in core_imports(type(stage)):  # Before the clock starts: `seconds` is the work alone.
            importlib.import_module(module)

        with peak_memory(stage.needs_gpu) as peaks:
            started = time.perf_counter()
            stage.run(inputs, out, monitor)
            seconds = preparing + time.perf_counter() - started

        monitor.flush()
        store.client.log_artifacts(run.id, str(out))
        run.set_tags({OUTPUT + output.name: digest_of(output) for output in out.iterdir()})
        run.log_metrics({"seconds": seconds, **peaks})
    monitor.checkpoints.discard()
    log.info("%s: finished in %.1f s", job.name, seconds)
    return run.id
