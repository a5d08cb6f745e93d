"""A model's folder from its path or its MLflow URI."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gdllm_core.errors import InputError

MLFLOW_SCHEMES = ("models:/", "runs:/", "mlflow-artifacts:/")


def is_mlflow_uri(model: str) -> bool:
    return model.startswith(MLFLOW_SCHEMES)


@contextmanager
def model_folder(model: str) -> Iterator[Path]:
    """A download lasts as long as the context. A path is used in place, and needs no MLflow."""
    if not is_mlflow_uri(model):
        yield Path(model)
        return

    from mlflow.artifacts import download_artifacts
    from mlflow.exceptions import MlflowException

    from gdllm_tasks.store import Store

    store = Store().uri
    with TemporaryDirectory(prefix="gdllm-model-") as scratch:
        try:
            folder = download_artifacts(model, dst_path=scratch, tracking_uri=store, registry_uri=store)
        except MlflowException as error:
            raise InputError(
                f"{model} could not be fetched from {store}: {error.message.rstrip('.')}. "
                "A model's URI is models:/gdllm-CORPUS@champion, models:/gdllm-CORPUS/VERSION or runs:/RUN_ID/model."
            ) from error
        yield Path(folder)
