import pytest

from gdllm_cli.corpus import corpus as command
from gdllm_core.errors import InputError
from tests.core.corpora.written import load, record, save


def test_it_prints_counts_sentences_and_each_skipped_item(tmp_path, capsys):
    path = save(tmp_path, {"a.jsonl": "\n" + record("e1 AFTER e2", "e1 AFTER e1", "e1 AFTER \x1b[2J")})
    command(str(path), assignments=["labels.reverse=AFTER"], export_timeml=tmp_path / "out")
    printed = capsys.readouterr().out
    for expected in ("'left' is after 'paid'", "a.jsonl, line 2: e1", "line 2: ?[2J", "cannot be trained on"):
        assert expected in printed
    assert load(tmp_path / "out").documents == load(path, "labels.reverse=AFTER").documents


def test_an_export_overwrites_no_part_of_the_corpus(tmp_path):
    path = save(tmp_path, {"a.jsonl": record("e1 AFTER e1")})
    for source, options in (
        (path, {"export": path}),
        (tmp_path, {"export": path}),
        (path, {"export_timeml": tmp_path}),
    ):
        with pytest.raises(InputError, match="Export to"):
            command(str(source), **options)
