"""What the runs of an experiment found on one corpus."""

from dataclasses import dataclass, field
from pathlib import Path

from gdllm_core.experiments.estimates import Answers
from gdllm_core.labels import LabelSet


@dataclass(frozen=True, slots=True)
class Cost:
    """Of one run. A stage that was reused counts as it did when it ran."""

    seconds: float
    memory_gb: float
    gpu_memory_gb: float | None


@dataclass(frozen=True, slots=True)
class System:
    name: str
    seeds: list[int]
    costs: list[Cost]
    variants: dict[str, Answers]
    projection: Path | None


@dataclass(frozen=True, slots=True)
class ZeroShot:
    model: str
    prompted: Answers
    refined: Answers


@dataclass(frozen=True, slots=True)
class Findings:
    corpus: str
    labels: LabelSet
    label_counts: list[int]  # over all splits
    majority: str
    systems: list[System]
    zero_shot: list[ZeroShot] = field(default_factory=list)
