import csv
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gdllm_core.errors import InputError
from tests.core.corpora.written import causes, load, read, save, sentences

ROWS = [
    ['"Zoë" [EV1] paid [/EV1], then [EV2] left [/EV2]; she slept.', "BEFORE"],
    ['"Zoë" paid, then [EV2]left[/EV2]; she [EV1] slept [/EV1] .', "AFTER"],
    ["It [EV1] rained [/EV1] or [EV2] snowed [/EV2].", "VAGUE"],
]
READ = ["paid BEFORE left", "slept AFTER left", "rained VAGUE snowed"]


def sheet(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def test_rows_on_one_text_become_one_document(tmp_path):
    corpus = read(save(tmp_path, {"a.csv": sheet([["text", "label"], *ROWS])}))
    assert [d.text for d in corpus.documents] == ['"Zoë" paid, then left; she slept.', "It rained or snowed."]
    assert (sentences(corpus), len(corpus.documents[0].events)) == (READ, 3)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "sep=;\r\n" + sheet([["Sentence ", "Relation", ""], [], *ROWS, ["", ""]], delimiter=";")),
        ("a.CSV", sheet([["My pairs"], ["text", "label"], *ROWS]).encode("cp1252")),
        ("a.txt", sheet([["text", "label"], *ROWS], delimiter="\t").encode("utf-16")),
        ("a.tsv", "\ufefftext\tlabel\n" + "".join("\t".join(row) + "\n" for row in ROWS)),
        ("a.csv", sheet([label.lower(), text] for text, label in ROWS)),
    ],
    ids=["semicolons", "Windows-1252", "Unicode text", "unquoted", "no header"],
)
def test_a_sheet_as_people_save_it_gives_the_clean_result(tmp_path, name, content):
    clean = read(save(tmp_path, {"clean/a.csv": sheet([["text", "label"], *ROWS])}))
    assert read(save(tmp_path, {name: content})).documents == clean.documents


def test_parquet_with_numbered_labels_and_a_named_column(tmp_path):
    pq.write_table(pa.table({"passage": [text for text, _ in ROWS], "tag": [0, 1, -1]}), path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"among passage, tag.*files\.columns\.label"):
        read(path)
    renames = [f"labels.rename.{number}={label}" for number, (_, label) in zip((0, 1, -1), ROWS, strict=True)]
    assert sentences(read(path, "files.columns.label=tag", *renames)) == READ


def test_text_without_spaces_and_nested_markers(tmp_path):
    rows = [["彼は[EV1] 払 [/EV1]って[EV2] 出 [/EV2]た😀\r\n。", "b"], ["[EV1] the [EV2] war [/EV2] years [/EV1]", "i"]]
    corpus = read(save(tmp_path, {"a.csv": sheet([["text", "label"], *rows, rows[1]])}))
    assert corpus.documents[0].text == "彼は払って出た😀\n。"
    assert sentences(corpus) == ["払 BEFORE 出", "the war years INCLUDES war"]
    assert causes(corpus) == [(5, "duplicate pair")]


def test_excerpts_of_one_document_stay_in_one_split(tmp_path):
    rows = [[f"doc{i % 10}", f"{i} {ROWS[0][0]}", "BEFORE"] for i in range(40)]
    corpus = load(save(tmp_path, {"a.csv": sheet([["doc_id", "text", "label"], *rows])}))
    assert len({(document.id.partition("#")[0], document.split) for document in corpus.documents}) == 10
    assert len(corpus.split("test")) == 8


def test_files_that_each_number_their_rows_still_give_a_dev_split(tmp_path):
    for name in ("train", "test"):
        rows = [[i, f"{name} {text}", label] for i, (text, label) in enumerate(ROWS)]
        save(tmp_path, {f"{name}.csv": sheet([["id", "document", "label"], *rows])})
    assert [document.id for document in load(tmp_path).split("test")] == ["test/0", "test/2"]
    assert len(load(tmp_path).split("dev")) == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("It [EV1] rained [/EV1].,BEFORE", r"once, and has \[EV1\] \[/EV1\]"),
        ("[EV1] [/EV1] [EV2] x [/EV2],BEFORE", "no word between"),
        ("[EV1] a [/EV1], [EV2] b [/EV2],BEFORE", "expected 2 cells and found 3"),
        ("[EV1] a [/EV1] [EV2] b [/EV2]", "expected 2 cells and found 1"),
        ('"[EV1] a [/EV1] [EV', "cut short"),
    ],
)
def test_a_bad_row_names_its_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=rf"a\.csv, line 5: .*{cause}"):
        read(save(tmp_path, {"a.csv": sheet([["text", "label"], *ROWS]) + row}))
