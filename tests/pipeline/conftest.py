from types import SimpleNamespace

import pytest

from gdllm_core import Extractor
from gdllm_core.monitor import Monitor
from gdllm_core.settings import resolve_settings
from gdllm_flows.local import run_locally
from gdllm_tasks.pipeline import Request
from gdllm_tasks.store import Store


@pytest.fixture
def store(own_state):
    return Store()


@pytest.fixture
def run(store, tiny_model):
    """The pipeline in this process, on the sample and a tiny model."""

    def run(settings=None, *, force=False, out=None, display=None):
        base = {"model": str(tiny_model("roberta")), "finetune.epochs": 1, "graph": "none"}
        return run_locally(
            Request(resolve_settings(None, base, settings or {}), "cpu", force), display or Monitor(), out
        )

    return run


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, tiny_model):
    """The settings and outputs of a run that trains for long enough to be interrupted."""
    folder = tmp_path_factory.mktemp("undisturbed")
    settings = {"model": str(tiny_model("roberta")), "finetune.epochs": 10}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GDLLM_HOME", str(folder / "home"))
        for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
            patch.delenv(name, raising=False)
        run_locally(Request(resolve_settings(None, settings), "cpu"), Monitor(), folder / "out")
    options = [f"--set={key}={value}" for key, value in settings.items()]
    return SimpleNamespace(settings=settings, options=options, out=folder / "out")


@pytest.fixture(scope="session")
def extractor(undisturbed):
    return Extractor.load(undisturbed.out / "model")
