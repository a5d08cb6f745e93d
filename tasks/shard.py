"""The user's files → a few JSON Lines files of about equal work."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gdllm_core.errors import InputError
from gdllm_core.storage import write_json
from gdllm_tasks.failures import redact
from gdllm_tasks.monitor import RunMonitor
from gdllm_tasks.stage import Stage


class Shard(Stage):
    name = "shard"

    def parameters(self) -> Mapping[str, Any]:
        # Paths say nothing of what the files hold, so no other pipeline run may reuse this.
        return {"characters": self.job.options["characters"], "pipeline_run_id": self.job.pipeline_run_id}

    def run(self, inputs: Mapping[str, Path], out: Path, monitor: RunMonitor) -> None:
        from gdllm_core.corpora.stored import write_jsonl
        from gdllm_core.timelines.inputs import in_shards, read_inputs

        failures: list[Exception] = []
        documents = read_inputs(self.job.options["inputs"], self.settings, failures.append, monitor)
        for number, shard in enumerate(in_shards(documents, self.job.options["characters"]), 1):
            write_jsonl(shard, out / f"shard-{number:05}.jsonl")
        if not any(out.iterdir()):
            raise InputError(f"No input could be read. {failures[0] if failures else ''}")
        write_json(out / "failures.json", {"failures": [redact(str(failure)) for failure in failures]})
