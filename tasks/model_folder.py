"""A model's folder from its path or its MLflow URI."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from gdllm_core.errors import InputError

if TYPE_CHECKING:
    from mlflow import MlflowClient

MLFLOW_SCHEMES = ("models:/", "runs:/", "mlflow-artifacts:/")
FORMS = "A model's URI is models:/gdllm-CORPUS@champion, models:/gdllm-CORPUS/VERSION or runs:/RUN_ID/model."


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

    store = Store()
    with TemporaryDirectory(prefix="gdllm-model-") as scratch:
        try:
            source = _registered(store.client, model) if model.startswith("models:/") else model
            folder = download_artifacts(source, dst_path=scratch, tracking_uri=store.uri)
        except MlflowException as error:
            raise InputError(f"{model} could not be fetched from {store.uri}: {error.message}. {FORMS}") from error
        yield Path(folder)


def _registered(client: "MlflowClient", uri: str) -> str:
    """Where a version's files are. MLflow's own lookup ignores the store it is given and creates ./mlflow.db."""
    if not (parts := re.fullmatch(r"models:/([^/@]+)(?:@([^/]+)|/(\d+|latest))/?", uri)):
        raise InputError(f"{uri} names no version. {FORMS}")
    name, alias, version = parts.groups()
    if alias:
        version = client.get_model_version_by_alias(name, alias).version
    elif version == "latest":
        version = max((int(found.version) for found in client.get_registered_model(name).latest_versions), default=1)
    return client.get_model_version_download_uri(name, str(version))
