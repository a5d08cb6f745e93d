"""The Prefect flow behind gdllm/predict."""

from prefect import flow

from gdllm_core.settings import resolve_settings
from gdllm_flows.deployed import Overrides, as_layer
from gdllm_flows.dispatch import on_pools
from gdllm_flows.states import reporting_failure


@flow(name="gdllm", persist_result=False)
@reporting_failure
def predict_on_pools(
    model: str,
    inputs: list[str] | str,
    out: str | None = None,
    format: str = "jsonl",
    shard_characters: int = 2_000_000,
    overrides: Overrides = None,
    parallel: int = 8,
) -> None:
    """Turn a large batch of texts into timelines, a shard at a time on the GPU pool.

    Args:
        model: An MLflow model URI, or a model/ folder that the orchestrator can reach.
        inputs: Files, folders or URIs that the CPU pool's workers can reach.
        out: A file that the orchestrator can write. The timelines are an artifact of the MLflow run in any case.
        format: jsonl, parquet, csv, tml, html or txt. If there is an `out`, its suffix decides.
        shard_characters: About how much text a shard holds.
        overrides: Settings of files and hardware, as {"files.encoding": "cp1251"} or as files.encoding=cp1251.
        parallel: How many shards wait on the GPU pool at once. The pool's own limit says how many run.
    """
    from gdllm_flows.predict import predict

    sources, settings = [inputs] if isinstance(inputs, str) else inputs, resolve_settings(None, as_layer(overrides))
    predict(on_pools(parallel), model, sources, out, format, shard_characters, settings)
