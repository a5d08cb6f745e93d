"""The sections of a study's report."""

from collections.abc import Sequence

from gdllm_core.experiments.ablations import ablations, architectures, by_distance, minority_classes
from gdllm_core.experiments.comparison import compare_systems
from gdllm_core.experiments.distributions import label_distribution, probabilities, representations
from gdllm_core.experiments.findings import Findings
from gdllm_core.experiments.page import Section
from gdllm_core.experiments.zero_shot_section import zero_shot


def study_sections(findings: Sequence[Findings]) -> list[Section]:
    parts = compare_systems, ablations, by_distance, minority_classes, architectures, representations
    return [part(findings) for part in (*parts, label_distribution, probabilities, zero_shot)]
