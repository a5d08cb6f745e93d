import csv
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lxml import html

from gdllm_core.corpora.settings import CorpusSettings
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError
from gdllm_core.monitor import Monitor
from gdllm_core.timelines.given import as_document
from gdllm_core.timelines.inputs import read_inputs
from gdllm_core.timelines.timeline import Timeline
from gdllm_core.timelines.writers import WRITERS, format_named
from tests.core.timelines.made import MARKUP, STARTS, timeline_of, with_markup

TIMELINES = [with_markup(), timeline_of("", {}, name="empty")]
PAID = (Event("e1", 4, 8), Event("e2", 15, 19))


def written(form, timelines=TIMELINES):
    WRITERS[form](iter(timelines), file := io.BytesIO())
    return file.getvalue()


def read(*sources, **files):
    errors = []
    documents = read_inputs(list(map(str, sources)), CorpusSettings(files=files), errors.append, Monitor())
    return {document.id: document for document in documents}, list(map(str, errors))


def test_json_lines_hold_a_whole_timeline_on_each_line():
    assert [
        Timeline.from_dict(json.loads(line), STARTS) for line in written("jsonl").decode().splitlines()
    ] == TIMELINES


@pytest.mark.parametrize("form", ["jsonl", "tml"])
@pytest.mark.parametrize("count", [1, 2])
def test_what_is_written_reads_back_with_the_same_offsets(form, count, tmp_path):
    (tmp_path / f"out.{form}").write_bytes(written(form, TIMELINES[:count]))
    documents, errors = read(tmp_path)
    first = next(iter(documents.values()))
    assert (len(documents), errors) == (count, [])
    assert (first.events, first.pairs(), len(first.text)) == (TIMELINES[0].events, TIMELINES[0].pairs(), len(MARKUP))


def test_the_tables_have_a_row_for_each_link_and_csv_has_no_formula():
    rows, cells = (
        pq.read_table(io.BytesIO(written("parquet"))),
        list(csv.DictReader(io.StringIO(written("csv").decode()))),
    )
    assert rows["label"].to_pylist() == [row["label"] for row in cells] == [r.label for r in TIMELINES[0].relations]
    assert (rows["target_text"][0].as_py(), cells[0]["target_text"]) == ("=SUM(A1)", "'=SUM(A1)")
    assert pq.read_table(io.BytesIO(written("parquet", TIMELINES[1:]))).column_names == rows.column_names


def test_markup_and_control_characters_stay_text():
    assert b"\x1b" not in written("txt") and b"empty: no events" in written("txt")
    [frame] = html.fragments_fromstring(TIMELINES[0]._repr_html_())
    for page in (written("html").decode(), frame.get("srcdoc")):
        tree = html.fromstring(page)
        assert tree.xpath("//img") == [] and tree.xpath("//mark")[0].text == MARKUP.split()[0]


def test_a_format_is_named_by_a_suffix_in_any_case():
    assert [format_named(name) for name in ("a.b.JSONL", "html", ".htm")] == ["jsonl", "html", "html"]
    with pytest.raises(InputError, match=r"\.parquet"):
        format_named("out.xlsx")


def test_a_folder_gives_every_good_file_and_names_each_bad_one(tmp_path):
    text = "She paid, then left."
    files = {
        "a.txt": "\ufeff One\r\n two. ",
        "sub/a.TXT": "",
        "b.txt": text,
        "b.ann": "T1\tEvent 4 8\tpaid\nT2\tEvent 15 19\tleft\nR1\tBEFORE Arg1:T1 Arg2:T2\n",
        "orphan.ann": "",
        "c.jsonl": '{"text": "Bare."}\n\n{"id": 7, "text": "Numbered."}\n',
        "d.csv": 'My notes\nID;Text\nx;"  One; two"\n;\n',
        "e.csv": 'text\n"She [EV1]paid[/EV1], then [EV2]left[/EV2]."\n',
        "f.tml": "<TimeML><TEXT>No events.</TEXT></TimeML>",
        "broken.jsonl": "{",
        "binary.txt": "\0\1\2",
        "photo.png": "",
    }
    (tmp_path / "sub").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode())
    pq.write_table(pa.table({"text": ["In a table."]}), tmp_path / "g.parquet")

    documents, errors = read(tmp_path, tmp_path / "missing.txt")
    assert {name: (d.text, len(d.events), len(d.relations)) for name, d in documents.items()} == {
        "a": (" One\r\n two. ", 0, 0),
        "a#2": ("", 0, 0),
        "b": (text, 2, 1),
        "c#1": ("Bare.", 0, 0),
        "7": ("Numbered.", 0, 0),
        "x": ("  One; two", 0, 0),
        "e#1": (text, 2, 1),
        "f": ("No events.", 0, 0),
        "g#1": ("In a table.", 0, 0),
    }
    assert [sum(name in error for error in errors) for name in ("missing.txt", "orphan", "binary", "broken")] == [1] * 4


def test_a_zip_a_named_corpus_and_standard_input_are_read(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "texts.zip", "w") as archive:
        archive.writestr("inner.txt", "Zipped.")
    assert read(tmp_path / "texts.zip")[0]["inner"].text == "Zipped."
    assert all(document.relations for document in read("sample")[0].values())
    for content, expected in [(b'{"text": "A record."}\n', "A record."), (b"{Braces} only.", "{Braces} only.")]:
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert [document.text for document in read("-")[0].values()] == [expected]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (None, "is a NoneType"),
        ({"words": "x"}, "text: Field required"),
        ("\ud83d", "surrogate"),
        ("x" * 2_000_001, "past the limit"),
        (Document("d", "She", PAID), "marks no word"),
        (Document("d", "She paid, then left.", PAID, (Relation("e1", "e9"),)), "does not name two"),
    ],
    ids=range(6),
)
def test_a_bad_document_is_refused_with_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        as_document(given, 1)
