"""The files that make a run's `model/` an MLflow model. They hold no pickle."""

import importlib.metadata
import platform
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, DataType, Schema
from mlflow.types.schema import Array, Object, Property

import gdllm_core
import gdllm_tasks

# Those that decide the answers. The wheel asks for the rest.
PINNED = ("mlflow", "sentencex", "torch", "torch-geometric", "transformers")


def write_mlflow_files(folder: Path, run_id: str) -> None:
    folder.mkdir(parents=True)
    model = Model(artifact_path="model", run_id=run_id, signature=_signature())
    python = platform.python_version()
    environment = {"virtualenv": "python_env.yaml", "conda": "conda.yaml"}
    model.add_flavor("python_function", loader_module="gdllm_tasks.pyfunc", python_version=python, env=environment)
    model.save(str(folder / "MLmodel"))

    pins = [f"{name}=={importlib.metadata.version(name).partition('+')[0]}" for name in PINNED]
    (folder / "requirements.txt").write_text("\n".join([_write_wheel(folder), *pins, ""]))
    (folder / "python_env.yaml").write_text(f"python: {python}\ndependencies: [-r requirements.txt]\n")
    conda = f"channels: [conda-forge]\ndependencies: [python={python}, pip, pip: [-r requirements.txt]]\n"
    (folder / "conda.yaml").write_text(conda)


def _signature() -> ModelSignature:
    def listed(optional: str, **fields: DataType) -> Array:
        return Array(Object([Property(name, kind, required=name != optional) for name, kind in fields.items()]))

    text, number = DataType.string, DataType.long
    link = {"probability": DataType.double, "origin": text, "direct": DataType.boolean}
    outputs: dict[str, DataType | Array] = {
        "id": text,
        "text": text,
        "events": listed("type", id=text, start=number, end=number, text=text, type=text),
        "relations": listed("", source=text, target=text, label=text, **link),
        "threads": Array(Array(text)),
    }
    return ModelSignature(Schema([ColSpec(text, "text")]), Schema([ColSpec(k, name) for name, k in outputs.items()]))


def _write_wheel(folder: Path) -> str:
    """GDLLM is on no package index, so an environment that MLflow builds gets it from here. Returns the file's name."""
    installed = importlib.metadata.distribution("gdllm")
    files = {
        f"{package.__name__}/{path.relative_to(root).as_posix()}": path.read_bytes()
        for package in (gdllm_core, gdllm_tasks)
        for root in map(Path, package.__path__)
        for path in sorted(root.rglob("*.*"))
        if path.suffix in (".py", ".toml", ".txt", ".html", ".json", ".js", ".css")
    }
    about = f"gdllm-{installed.version}.dist-info"
    files[f"{about}/METADATA"] = (installed.read_text("METADATA") or installed.read_text("PKG-INFO") or "").encode()
    files[f"{about}/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: gdllm\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{about}/RECORD"] = "".join(f"{name},,\n" for name in (*files, f"{about}/RECORD")).encode()
    name = f"gdllm-{installed.version}-py3-none-any.whl"
    with ZipFile(folder / name, "w", ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            wheel.writestr(path, content)
    return name
