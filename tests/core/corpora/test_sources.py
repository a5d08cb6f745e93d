import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest

from gdllm_core.corpora import limits
from gdllm_core.errors import InputError
from tests.core.corpora.written import read, record, save, sentences

LINE = record("e1 BEFORE e2")
TIMEML = '<TimeML><TEXT><EVENT eid="e1">ran</EVENT></TEXT></TimeML>'


@pytest.mark.parametrize("suffix", [".jsonl", ".tml", ".xml", ".csv", ".tsv", ".parquet", ".ann", ".zip", ".xlsx"])
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 4], ids=["empty", "binary"])
def test_empty_and_binary_files_are_refused_by_name(tmp_path, suffix, content):
    with pytest.raises(InputError, match=rf"corpus\{suffix}"):
        read(save(tmp_path, {f"corpus{suffix}": content}))


def test_a_folder_says_what_it_did_not_read(tmp_path):
    save(tmp_path, {"a.xml": TIMEML, "b.tml": TIMEML, "._a.xml": b"\0", "index.csv": "x", "build.xml": "<project/>"})
    corpus = read(tmp_path)
    assert [document.id for document in corpus.documents] == ["a", "b"]
    assert corpus.notes == ("The folder was read as timeml, without these files: build.xml, index.csv.",)


def test_a_folder_of_two_formats_needs_a_choice(tmp_path):
    save(tmp_path, {"a.jsonl": LINE, "b.csv": "x"})
    with pytest.raises(InputError, match=r"files\.format=jsonl"):
        read(tmp_path)
    assert sentences(read(tmp_path, "files.format=jsonl")) == ["paid BEFORE left"]


def test_another_encoding_can_be_named(tmp_path):
    path = save(tmp_path, {"a.csv": "[EV1] шёл [/EV1] [EV2] пел [/EV2],before".encode("cp1251")})
    assert "set files.encoding" in read(path).notes[0]
    assert sentences(read(path, "files.encoding=windows-1251")) == ["шёл BEFORE пел"]


def test_a_document_past_a_limit_is_refused(tmp_path):
    events = [{"id": str(i), "start": 4, "end": 8} for i in range(limits.EVENTS.most + 1)]
    files = {
        "long.jsonl": record(text="x" * (limits.CHARACTERS.most + 1)),
        "long.csv": "[EV1] a [/EV1] [EV2] b [/EV2]" + "x" * limits.CHARACTERS.most + ",before",
        "full.jsonl": record(events=events),
        "dense.ann": "*\tOVERLAP " + " ".join(f"E{i}" for i in range(5000)),
    }
    save(tmp_path, files | {"dense.txt": "text"})
    for name, what in zip(files, ("characters", "characters", "events", "pairs"), strict=True):
        with pytest.raises(InputError, match=rf"{name}, line 1.*: past the limit of [\d,]+ {what} in a document"):
            read(tmp_path / name)


def test_a_folder_in_a_store_reads_like_a_local_one(tmp_path):
    save(tmp_path, {"notes/dev/a.jsonl": LINE})
    store = fsspec.filesystem("memory")
    store.pipe("/bucket/notes/dev/a.jsonl", LINE.encode())
    local = read(tmp_path / "notes")
    assert read("memory://bucket/notes/") == local == read((tmp_path / "notes").as_uri())
    store.rm("/bucket", recursive=True)


def test_an_archive_over_http_and_errors_without_credentials(tmp_path):
    save(tmp_path, {"notes/dev/a.jsonl": LINE, "bad.jsonl": "{"})
    shutil.make_archive(tmp_path / "notes", "zip", tmp_path / "notes")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        assert read(f"http://{host}/notes.zip") == read(tmp_path / "notes")
        for name in ("missing.jsonl", "bad.jsonl"):
            with pytest.raises(InputError, match=f"http://{host}/{name}") as error:
                read(f"http://me:hunter2@{host}/{name}?token=hunter2")
            assert "hunter2" not in str(error.value)
        server.shutdown()
