import functools
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.tiny import build_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_state(tmp_path, monkeypatch):
    """No test touches the developer's runs or servers, or downloads a corpus from the real address."""
    monkeypatch.setenv("GDLLM_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GDLLM_CORPORA_URL", "http://127.0.0.1:0")
    for name in ("MLFLOW_TRACKING_URI", "PREFECT_API_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return functools.cache(lambda kind: build_model(kind, tmp_path_factory.mktemp(kind)))


@pytest.fixture(scope="session")
def real_corpora():
    folder = Path(os.environ.get("GDLLM_CORPORA", "missing"))
    if not (folder / "tempeval3").is_dir():
        pytest.skip("GDLLM_CORPORA does not hold the real corpora")
    return folder
