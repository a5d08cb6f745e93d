"""Files and folders in MLflow, known by their contents."""

import hashlib
from pathlib import Path

from mlflow.exceptions import MlflowException
from pydantic import BaseModel, ConfigDict

from gdllm_core.errors import GdllmError
from gdllm_tasks.failures import redact
from gdllm_tasks.store import Store


class DamagedArtifactError(GdllmError):
    """An artifact cannot be read, or is not what was stored."""


class Artifact(BaseModel):
    model_config = ConfigDict(frozen=True)

    run_id: str
    path: str
    digest: str

    def fetch(self, store: Store, folder: Path) -> Path:
        """Downloads it to `folder / path` and checks it."""
        folder.mkdir(parents=True, exist_ok=True)
        try:
            store.client.download_artifacts(self.run_id, self.path, str(folder))
        except MlflowException as error:
            cause = redact(str(error))
            raise DamagedArtifactError(f"Cannot read {self.path} of MLflow run {self.run_id}: {cause}") from error
        if digest_of(folder / self.path) != self.digest:
            raise DamagedArtifactError(f"{self.path} of MLflow run {self.run_id} has changed since it was stored.")
        return folder / self.path


def digest_of(path: Path) -> str:
    """SHA-256 of a file, or of the names and contents of a folder's files."""
    if path.is_file():
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    files = {file.relative_to(path).as_posix(): digest_of(file) for file in path.rglob("*") if file.is_file()}
    return digest_of_value(sorted(files.items()))


def digest_of_value(value: object) -> str:
    """SHA-256 of a value whose `repr` is complete and the same in every process."""
    return hashlib.sha256(repr(value).encode()).hexdigest()
