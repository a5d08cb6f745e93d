"""Finding a named corpus's files, and downloading them if they are not on this machine."""

import logging
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from gdllm_core.errors import GdllmError
from gdllm_core.home import home

log = logging.getLogger(__name__)

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True, slots=True)
class Source:
    """Files of one folder of a GitHub repository, at a fixed commit."""

    folder: str  # under GDLLM_CORPORA
    repository: str
    commit: str
    path: str  # in the repository: empty, or ending in a slash
    checksums: Mapping[str, str]  # file name -> SHA-256


def pinned_checksums(folder: str) -> dict[str, str]:
    rows = (line.split() for line in Path(__file__).with_name("checksums.txt").read_text("utf-8").splitlines())
    return {path.removeprefix(f"{folder}/"): digest for digest, path in rows if path.startswith(f"{folder}/")}


def locate(name: str, sources: Sequence[Source], terms: str) -> Path:
    """The folder that holds all of the corpus's files: GDLLM_CORPORA, or else the downloads in GDLLM_HOME."""
    given = os.environ.get("GDLLM_CORPORA")
    downloads = home() / "corpora"
    for root in [Path(given).expanduser(), downloads] if given else [downloads]:
        if all((root / source.folder / file).is_file() for source in sources for file in source.checksums):
            return root
    log.warning("Downloading %s to %s. %s", name, downloads, terms)
    try:
        for source in sources:
            _download(source, downloads)
    except (OSError, ValueError) as error:
        raise GdllmError(f"Could not download {name}: {error}\n{_instructions(sources)}") from error
    return downloads


def _download(source: Source, root: Path) -> None:
    import pooch  # Slow to import, and needed once.

    pooch.get_logger().setLevel(logging.WARNING)
    host = os.environ.get("GDLLM_CORPORA_URL", HOST).rstrip("/")
    folder = root / source.folder
    folder.mkdir(parents=True, exist_ok=True)
    files = pooch.create(folder, f"{host}/{source.repository}/{source.commit}/{source.path}", registry=source.checksums)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(files.fetch, source.checksums))


def _instructions(sources: Sequence[Source]) -> str:
    lines = ["Copy these files from a machine with a network, and set GDLLM_CORPORA to the folder that holds them:"]
    for source in sources:
        count = len(source.checksums)
        files = ", ".join(source.checksums) if count <= 3 else f"the .tml files ({count} are needed)"
        address = f"https://github.com/{source.repository}/tree/{source.commit}/{source.path}"
        lines.append(f"  $GDLLM_CORPORA/{source.folder}/: {files} from {address}")
    return "\n".join(lines)
