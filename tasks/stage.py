"""What a stage is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from gdllm_core.language.hub import Backbone
from gdllm_core.settings import Settings
from gdllm_tasks.artifacts import Artifact, digest_of_value
from gdllm_tasks.code import code_versions
from gdllm_tasks.monitor import RunMonitor


class Job(BaseModel):
    """All that a worker needs to run one stage of one pipeline run."""

    model_config = ConfigDict(frozen=True)

    stage: str
    pipeline_run_id: str
    settings: Settings
    backbone: Backbone
    inputs: dict[str, Artifact]
    force: bool
    label: str = ""  # tells apart the runs of one stage in one pipeline run
    options: dict[str, Any] = {}  # what a stage needs beyond the settings

    @property
    def name(self) -> str:
        return f"{self.stage} {self.label}".strip()


class Stage(ABC):
    """A function of some settings and of its inputs. It imports heavy code inside `run`, so reusing it is quick."""

    name: ClassVar[str]
    needs_gpu: ClassVar[bool] = False

    def __init__(self, job: Job) -> None:
        self.job = job
        self.settings = job.settings

    @abstractmethod
    def parameters(self) -> Mapping[str, Any]:
        """Everything but inputs and code that decides the outputs."""

    @abstractmethod
    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        """Each file or folder left in `out` becomes an output of that name."""

    def key(self) -> str:
        """Equal for two jobs when one's outputs can stand for the other's."""
        inputs = sorted((name, artifact.digest) for name, artifact in self.job.inputs.items())
        return digest_of_value((self.name, self.parameters(), inputs, code_versions(type(self))))
