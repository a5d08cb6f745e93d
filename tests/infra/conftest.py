import shutil

import pytest

from tests.infra.host import Host
from tests.infra.image import build


@pytest.fixture(scope="session")
def image(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("source"), request.config.cache.mkdir("image"))


@pytest.fixture(scope="module")
def host(image, tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("host"), image)
    yield host
    host.stop()


@pytest.fixture(scope="session")
def data(tiny_model, tmp_path_factory):
    """What jobs see, read-only, at /data."""
    return shutil.copytree(tiny_model("roberta"), tmp_path_factory.mktemp("data") / "tiny").parent
