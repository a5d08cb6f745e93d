import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.downloads import Source, locate
from gdllm_core.errors import GdllmError

SOURCE = Source("links", "lab/links", "abc", "data/", {"a.txt": hashlib.sha256(b"rows").hexdigest()})


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    root = tmp_path / "mirror"
    (root / "lab/links/abc/data").mkdir(parents=True)
    (root / "lab/links/abc/data/a.txt").write_bytes(b"rows")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("GDLLM_CORPORA_URL", f"http://127.0.0.1:{server.server_port}")
        yield root
        server.shutdown()


def test_files_are_downloaded_once_with_the_terms_shown(mirror, caplog):
    root = locate("links", [SOURCE], "Research only.")
    assert (root / "links/a.txt").read_bytes() == b"rows"
    shutil.rmtree(mirror)
    assert locate("links", [SOURCE], "Research only.") == root
    assert caplog.text.count("Research only.") == 1


def test_a_changed_file_is_refused_and_not_kept(mirror, tmp_path):
    (mirror / "lab/links/abc/data/a.txt").write_bytes(b"other rows")
    with pytest.raises(GdllmError, match="SHA256"):
        locate("links", [SOURCE], "")
    assert list((tmp_path / "home/corpora/links").iterdir()) == []


def test_with_no_network_the_error_says_which_files_go_where(monkeypatch):
    monkeypatch.delenv("GDLLM_CORPORA", raising=False)
    with pytest.raises(GdllmError) as error:
        load_corpus("matres")
    assert "$GDLLM_CORPORA/matres/: aquaint.txt, platinum.txt, timebank.txt" in str(error.value)
    assert "$GDLLM_CORPORA/tempeval3/platinum/" in str(error.value)


def test_the_pinned_checksums_accept_the_real_files(real_corpora, mirror, monkeypatch):
    expected = [load_corpus(name) for name in ("tbdense", "matres")]
    tempeval = "qiangning/StructTempRel-EMNLP17/d6518a5a79d940d749c95ee5b72830714b132238/data/TempEval3"
    for address, folder in {
        "paramitamirza/CATENA/2d826899876ff46c4523875537e9c64f483995ec/data": "tbdense",
        "qiangning/MATRES/ccac302b546401a1e55f2bd6097913083b5cd8d6": "matres",
        f"{tempeval}/Training/TBAQ-cleaned": "tempeval3",
        f"{tempeval}/Evaluation/te3-platinum": "tempeval3/platinum",
    }.items():
        (mirror / address).parent.mkdir(parents=True, exist_ok=True)
        (mirror / address).symlink_to(real_corpora.resolve() / folder)
    monkeypatch.delenv("GDLLM_CORPORA")
    assert [load_corpus(name) for name in ("tbdense", "matres")] == expected
