"""A corpus at an address or in a zip archive, as files on this machine."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from gdllm_core.corpora import limits
from gdllm_core.errors import GdllmError, InputError

# Arrow has these built in, where fsspec needs a further package for each.
ARROW_SCHEMES = ("s3", "gs", "gcs")


def without_secrets(source: str) -> str:
    """An address without its user, password and query. A path is left as it is."""
    return re.sub(r"(?<=://)(?:[^/]*:.*|[^/]*)@|[?#].*", "", source) if "://" in source else source


@contextmanager
def local_copy(source: str) -> Iterator[Path]:
    """The file or folder itself if it is here. A copy lasts as long as the block."""
    with TemporaryDirectory(prefix="gdllm-corpus-") as scratch:
        if source.startswith("file://"):
            path = Path(unquote(urlsplit(source).path))
        elif "://" in source:
            path = _download(source, Path(scratch, "download"))
        else:
            path = Path(source).expanduser()
        if path.suffix.lower() == ".zip" and path.is_file():
            path = _unzip(path, Path(scratch, "archive", path.stem), without_secrets(source))
        yield path


def _download(uri: str, folder: Path) -> Path:
    import fsspec  # These are slow to import, and most corpora are local.
    from fsspec.implementations.arrow import ArrowFSWrapper
    from pyarrow.fs import FileSystem

    shown, scheme = without_secrets(uri), uri.partition("://")[0]
    target = folder / (PurePosixPath(unquote(shown)).name.strip(".") or "corpus")
    try:
        if scheme in ARROW_SCHEMES:
            store, root = FileSystem.from_uri(uri)
            store = ArrowFSWrapper(store)
        else:
            store, root = fsspec.url_to_fs(uri)
        root = root.rstrip("/")
        entry = store.info(root)
        entries = store.find(root, detail=True) if entry["type"] == "directory" else {root: entry}
        limits.CORPUS_FILES.check(len(entries), shown)
        limits.CORPUS_BYTES.check(sum(entry["size"] or 0 for entry in entries.values()), shown)
        for name in entries:
            within = PurePosixPath(name.removeprefix(root).lstrip("/"))
            if ".." not in within.parts:
                (target / within).parent.mkdir(parents=True, exist_ok=True)
                store.get_file(name, str(target / within))
    except GdllmError:
        raise
    except Exception as error:  # Each store's library raises types of its own.
        # Their messages quote the address, so one that may hold a secret is left out.
        cause = type(error).__name__ + (f": {error}" if shown == uri else "")
        kind = (
            InputError
            if isinstance(error, FileNotFoundError | PermissionError | ValueError | ImportError)
            else GdllmError
        )
        raise kind(f"Cannot fetch {shown} ({cause}). The machine that preprocesses must be able to reach it.") from None
    return target


def _unzip(path: Path, folder: Path, shown: str) -> Path:
    try:
        with zipfile.ZipFile(path) as archive:
            limits.CORPUS_FILES.check(len(archive.infolist()), shown)
            limits.CORPUS_BYTES.check(sum(member.file_size for member in archive.infolist()), shown)
            folder.mkdir(parents=True)
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{shown}: not a zip archive that can be opened: {error}") from error
    # Zipping a folder puts it inside the archive, where its name would be taken for a split's.
    inner = folder / folder.name
    return inner if list(folder.glob("[!_.]*")) == [inner] and inner.is_dir() else folder
