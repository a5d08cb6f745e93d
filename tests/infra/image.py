"""The CPU image without an engine: the Dockerfile's pip commands, run in an empty virtual environment."""

import hashlib
import os
import shlex
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from docker.utils.build import exclude_paths

from tests.infra.programs import ROOT, run


@dataclass
class Image:
    """`prefix` holds its programs. An `entrypoint` stands in for the real image's."""

    prefix: Path
    user: int
    home: str
    environment: dict = field(default_factory=dict)
    entrypoint: tuple = ()


def instructions(device="cpu"):
    text = (ROOT / "docker" / "Dockerfile").read_text().replace("\\\n", "").replace("$DEVICE", device)
    return [tuple(line.split(maxsplit=1)) for line in text.splitlines() if line and not line.startswith("#")]


def last(instruction):
    return [argument for name, argument in instructions() if name == instruction][-1]


def environment():
    return dict(pair.split("=", 1) for name, pairs in instructions() if name == "ENV" for pair in shlex.split(pairs))


def context():
    """The files that `docker build` would be sent."""
    patterns = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    return sorted(path for path in exclude_paths(str(ROOT), patterns, "docker/Dockerfile") if (ROOT / path).is_file())


def build(source, cache):
    """Each step sees only the files copied before it. As in an engine, unchanged steps are taken from `cache`."""
    venv, layers = cache / "venv", cache / "layers"
    steps = [step for step in instructions() if step[0] == "COPY" or step[1].startswith("pip ")]
    pins = b"".join(path.read_bytes() for path in sorted((ROOT / "docker").glob("*.txt")))
    key = hashlib.sha256(f"{steps}{sys.version}".encode() + pins).hexdigest()
    cached = layers.is_file() and layers.read_text() == key
    if not cached:
        layers.unlink(missing_ok=True)
        run(sys.executable, "-m", "venv", "--clear", venv)

    shell = {**os.environ, "PATH": f"{venv / 'bin'}:{os.environ['PATH']}"}
    for name, argument in steps:
        if name == "COPY":
            for path in context() if argument == ". ." else argument.split()[:1]:
                (source / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / path, source / path)
        elif not (cached and "--requirement" in argument):
            # A machine that cannot reach PyTorch's index names a folder that has the wheel.
            offline = {"PIP_NO_INDEX": "1"} if "torch-cpu" in argument and "PIP_FIND_LINKS" in shell else {}
            run("sh", "-c", argument, environment=shell | offline, cwd=source)
    layers.write_text(key)
    return Image(venv, int(last("USER").split(":")[0]), last("WORKDIR"), environment())
