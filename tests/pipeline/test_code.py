import shutil

import pytest

from gdllm_tasks import code
from gdllm_tasks.execution import STAGES


def versions():
    return {name: code.code_versions(stage) for name, stage in STAGES.items()}


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("language/training.py", {"pretrain", "finetune"}),
        ("language/scorer.py", {"pretrain", "finetune", "export", "predict"}),
        ("graph/training.py", {"train_graph"}),
        ("evaluation/results.py", {"evaluate"}),
        ("corpora/tbdense.py", {"preprocess", "shard"}),
        ("evaluation/report.py", {"evaluate", "predict"}),  # A timeline draws itself with the report's templates.
        ("experiments/page.py", set()),
    ],
)
def test_an_edit_changes_the_keys_of_the_stages_that_run_it(file, stages, tmp_path, monkeypatch):
    before = versions()
    monkeypatch.setattr(code, "CORE", shutil.copytree(code.CORE, tmp_path / "gdllm_core"))
    with (code.CORE / file).open("a") as source:
        source.write("EDITED = True\n")
    assert {name for name, after in versions().items() if after != before[name]} == stages


def test_each_library_that_a_stage_imports_enters_its_key_with_a_version():
    found = versions()
    assert {"torch", "transformers", "peft"} <= found["finetune"].keys()
    assert "torch" not in found["preprocess"]
    assert [name for stage in found.values() for name, version in stage.items() if version == "unknown"] == []
