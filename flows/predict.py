"""A large batch of texts: shard → predict (GPU), once a shard → one file."""

from collections.abc import Sequence

from gdllm_core.errors import InputError
from gdllm_core.settings import DEFAULT_PRESET, Settings
from gdllm_core.timelines.inputs import STANDARD_INPUT
from gdllm_core.timelines.writers import format_named
from gdllm_tasks.batch import copy_out, gather, pin_model
from gdllm_tasks.failures import URL_SECRET
from gdllm_tasks.pipeline import Pipeline, Request, open_row
from gdllm_tasks.predict import Predict
from gdllm_tasks.shard import Shard
from gdllm_tasks.site import Site


def predict(
    site: Site, model: str, inputs: Sequence[str], out: str | None, form: str, characters: int, settings: Settings
) -> str:
    """Returns the MLflow run that holds the timelines."""
    form = format_named(out or form)
    if not inputs or STANDARD_INPUT in inputs or out in inputs or characters < 1:
        raise InputError("Name some input files or folders, another file as out, and a positive shard_characters.")
    if any(map(URL_SECRET.search, (model, *inputs, out or ""))):
        raise InputError("An address holds a credential, and parameters are logged. Leave it out.")

    with open_row(site, f"Timelines from {model}"[:250], (inputs, out, form, characters, settings), {}) as row:
        row.log_params({"model": model, "inputs": " ".join(inputs)[:5000], "shard_characters": characters})
        trained, backbone, labels = pin_model(row, model)
        pipeline = Pipeline(Request(settings, DEFAULT_PRESET), backbone, row, site)
        sharded = pipeline.branch("", inputs=list(inputs), characters=characters).run(Shard)
        shards = site.each(
            lambda name: pipeline.branch(name.removesuffix(".jsonl")).run(Predict, model=trained, shard=sharded[name]),
            sorted(name for name in sharded if name.endswith(".jsonl")),
        )
        result = gather(row, sharded, shards, labels, form)
        if out:
            copy_out(result, out)
        return row.id
