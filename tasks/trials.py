"""A search's finished trials, kept as tags of its MLflow run so that any machine can resume it."""

import json
from dataclasses import asdict

from gdllm_core.experiments.search import Trial
from gdllm_tasks.artifacts import digest_of_value
from gdllm_tasks.runs import OpenRun

TRIAL = "gdllm.trial."


class History:
    """`context` is all that decides a trial's score, apart from its own values."""

    def __init__(self, row: OpenRun, context: object) -> None:
        self._row = row
        self._prefix = f"{TRIAL}{digest_of_value(context)[:16]}."
        tags = row.store.client.get_run(row.id).data.tags
        self.trials: list[Trial] = []
        while stored := tags.get(self._next_tag()):
            self.trials.append(Trial(**json.loads(stored)))

    def add(self, trial: Trial) -> None:
        self._row.set_tags({self._next_tag(): json.dumps(asdict(trial))})
        self.trials.append(trial)

    def _next_tag(self) -> str:
        return f"{self._prefix}{len(self.trials)}"
