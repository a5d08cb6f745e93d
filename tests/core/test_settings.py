import pytest

from gdllm_core.errors import InputError
from gdllm_core.settings import PRESETS, Settings, flatten, parse_overrides, read_config, resolve_settings
from gdllm_core.storage import read_json


def test_the_presets():
    methods = {name: (s.model, s.encoding, s.graph.kind) for name in PRESETS for s in [resolve_settings(name)]}
    assert methods == {
        "cpu": ("FacebookAI/roberta-base", "one-pass", "auto"),
        "cpu-best": ("FacebookAI/roberta-large", "one-pass", "auto"),
        "llama": ("meta-llama/Llama-3.1-8B", "marked", "paper"),
        "qwen": ("Qwen/Qwen2.5-7B", "marked", "paper"),
        "llama-fast": ("meta-llama/Llama-3.1-8B", "one-pass", "auto"),
        "qwen-fast": ("Qwen/Qwen2.5-7B", "one-pass", "auto"),
    }


def test_settings_keep_their_repr_on_the_way_to_a_worker():
    """Stage keys hash it, so a default of 1 for a float would keep pools and `gdllm run` from sharing stages."""
    for settings in map(resolve_settings, PRESETS):
        assert repr(Settings.model_validate_json(settings.model_dump_json())) == repr(settings)


def test_later_layers_win(tmp_path):
    (tmp_path / "run.toml").write_text("\ufeffseed = 3\n[finetune]\nepochs = 4\nrank = 8\n", encoding="utf-8")
    layers = read_config(tmp_path / "run.toml"), {"graph": "none", "seed": None}, parse_overrides(["finetune.epochs=1"])
    settings = resolve_settings("qwen", *layers)
    assert (settings.seed, settings.finetune.epochs, settings.finetune.rank, settings.graph.kind) == (3, 1, 8, "none")
    assert settings.finetune.learning_rate == PRESETS["qwen"]["finetune"]["learning_rate"]


def test_tables_gather_entries_from_every_layer_and_flatten_to_one_value():
    config = {"labels": {"rename": {"a.b": "X", "<": "Y"}, "reverse": ["A"]}}
    settings = resolve_settings(None, config, parse_overrides(["labels.rename.<=Z", 'labels.reverse=["B", "C"]']))
    flat = flatten(settings.model_dump())
    assert (flat["labels.rename"], flat["labels.reverse"]) == ({"a.b": "X", "<": "Z"}, ("B", "C"))
    assert flat.keys() == flatten(Settings().model_dump()).keys()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("finetune.epoch=1", "Did you mean 'finetune.epochs'"),
        ("rank=1", "Did you mean 'finetune.rank'"),
        ("finetune.epochs=0", "finetune.epochs cannot be '0'"),
        ("encoding=twice", "'one-pass' or 'marked'"),
        ("labels.rename=A", "labels.rename.NAME=VALUE"),
        ("splits.rename.test=all", "'train', 'dev' or 'test'"),
        ("files.encoding=klingon", "an encoding that Python knows"),
        ("finetune.epochs", "should be KEY=VALUE"),
    ],
)
def test_a_bad_setting_says_what_is_wrong(override, message):
    with pytest.raises(InputError, match=message):
        resolve_settings(None, parse_overrides([override]))


def test_a_file_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "stored.json").write_text('{"format_version": 999}')
    with pytest.raises(InputError, match="Upgrade GDLLM"):
        read_json(tmp_path / "stored.json")
