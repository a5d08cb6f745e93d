"""The DAG for every system, corpus and seed, and one report on them all."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gdllm_core.experiments.comparison import compare_systems
from gdllm_core.experiments.findings import Findings
from gdllm_core.experiments.page import Section
from gdllm_core.experiments.plan import PlannedRun
from gdllm_core.experiments.variants import AS_RUN
from gdllm_flows.full import evaluate, train
from gdllm_flows.out_folder import check_report_folder, deliver_report
from gdllm_tasks.experiment import Outcome, report, require_test_labels
from gdllm_tasks.pipeline import Pipeline, Request, open_pipeline, open_row, pipeline_under
from gdllm_tasks.preprocess import Preprocess
from gdllm_tasks.publish import publish
from gdllm_tasks.site import Site

log = logging.getLogger(__name__)

EXPERIMENT = "gdllm.experiment"  # on each pipeline's row: the run that holds the report


@dataclass(frozen=True, slots=True)
class Report:
    run_id: str
    sections: list[Section]


def compare(site: Site, runs: Sequence[PlannedRun], force: bool, out: Path | None = None) -> Report:
    return experiment(site, "Comparison", runs, force, out, lambda findings: [compare_systems(findings)])


def experiment(
    site: Site,
    kind: str,
    runs: Sequence[PlannedRun],
    force: bool,
    out: Path | None,
    sections: Callable[[Sequence[Findings]], list[Section]],
    extend: Callable[[Pipeline, Outcome], None] = lambda pipeline, outcome: None,
) -> Report:
    """`extend` may run more stages under each pipeline's row, and add what they make to its outcome."""
    requests = [Request(run.settings, run.preset, force) for run in runs]
    if out:
        check_report_folder(out)
    for request in requests:  # A gated model should not wait its turn to fail.
        request.parameters()
        site.backbone(request.settings.model, request.settings.revision)

    systems = " vs ".join(dict.fromkeys(run.system for run in runs))
    title = f"{kind} of {systems} on {', '.join(dict.fromkeys(request.corpus() for request in requests))}"
    with open_row(site, title[:250], runs, {}) as row:
        corpora: dict[str, Request] = {}
        for request in requests:
            corpora.setdefault(request.settings.corpus, request)
        for i, request in enumerate(corpora.values(), 1):  # Nor should a bad corpus.
            checking = pipeline_under(row, request, site).branch(f"corpus-{i}")
            require_test_labels(row, checking.run(Preprocess))

        def run_one(run: PlannedRun) -> Outcome:
            request = requests[position := runs.index(run)]
            log.info("Run %d of %d: %s", 1 + position, len(runs), request.name())
            with open_pipeline(request, site, tags={EXPERIMENT: row.id}) as pipeline:
                made = evaluate(pipeline, train(pipeline, pipeline.run(Preprocess)))
                majority = publish(pipeline, made).metrics["majority"]["label"]
                outcome = Outcome(run, pipeline.cost(), majority, {AS_RUN: made})
                extend(pipeline, outcome)
                return outcome

        # Runs that differ only in their graph take turns, so that the later ones reuse the first one's fine-tune.
        turns: dict[str, list[PlannedRun]] = {}
        for run in runs:
            turns.setdefault(run.language_model, []).append(run)
        finished = site.each(lambda group: [run_one(run) for run in group], turns.values())
        outcomes = sorted((outcome for group in finished for outcome in group), key=lambda done: runs.index(done.run))

        row.set_tags({"mlflow.note.content": f"Its runs have the tag `{EXPERIMENT}` = `{row.id}`."})
        content, folder = report(row, title, outcomes, sections)
        if out:
            deliver_report(folder, out)
        return Report(row.id, content)
