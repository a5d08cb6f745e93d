"""The settings of a run, and how a preset, a config file and overrides combine into them."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from gdllm_core.corpora.settings import CorpusSettings, Names
from gdllm_core.errors import InputError
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.language.settings import Encoding, FinetuneSettings, HardwareSettings

DEFAULT_PRESET = "cpu"
PRESETS: dict[str, dict[str, Any]] = tomllib.loads(Path(__file__).with_name("presets.toml").read_text("utf-8"))

# Settings whose value is a table with keys of the user's own, such as labels.
TABLES = ("files.columns", "labels.rename", "labels.inverse", "splits.rename")


class Settings(CorpusSettings):
    corpus: str = Field("sample", min_length=1)
    model: str = Field("FacebookAI/roberta-base", min_length=1)
    revision: str | None = None
    encoding: Encoding = "one-pass"
    seed: int = Field(0, ge=0, lt=2**32)
    auxiliary: Names = ()
    finetune: FinetuneSettings = FinetuneSettings()
    graph: GraphSettings = GraphSettings()
    hardware: HardwareSettings = HardwareSettings()

    @field_validator("auxiliary")
    @classmethod
    def _needs_one_pass(cls, auxiliary: tuple[str, ...], earlier: ValidationInfo) -> tuple[str, ...]:
        if auxiliary and earlier.data.get("encoding") == "marked":
            raise ValueError("it needs the one-pass encoding. For marked, add --set auxiliary=")
        return auxiliary


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """{"graph": {"edges": "all"}} as {"graph.edges": "all"}. One of `TABLES` stays one value."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = prefix + key
        flat |= flatten(value, f"{name}.") if isinstance(value, Mapping) and name not in TABLES else {name: value}
    return flat


def resolve_settings(preset: str | None = None, *layers: Mapping[str, Any]) -> Settings:
    """The preset with each layer on top in turn. Keys may be dotted or nested; a value of None changes nothing.

    A layer adds its entries to a table, given whole or as `labels.rename.NONE`.
    """
    preset = preset or DEFAULT_PRESET
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}'. Choose one of: {', '.join(PRESETS)}.")
    known = flatten(Settings().model_dump())
    nested: dict[str, Any] = {}
    for layer in (PRESETS[preset], *layers):
        for key, value in flatten(layer).items():
            key = "graph.kind" if key == "graph" else key
            if table := next((table for table in TABLES if key.startswith(f"{table}.")), None):
                key, value = table, {key.removeprefix(f"{table}."): value}
            if key not in known:
                raise InputError(f"There is no setting '{key}'. Did you mean '{_nearest(key, known)}'?")
            if value is None:
                continue
            section, _, name = key.rpartition(".")
            values = nested.setdefault(section, {}) if section else nested
            if key in TABLES and not isinstance(value, Mapping):
                raise InputError(f"The setting {key} is a table. Set each of its entries as {key}.NAME=VALUE.")
            values[name] = {**values.get(name, {}), **value} if key in TABLES else value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"][:2]))
        raise InputError(f"The setting {key} cannot be {problem['input']!r}. {problem['msg']}.") from error


def read_config(path: Path) -> dict[str, Any]:
    """A TOML file as a layer for `resolve_settings`."""
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a TOML config: {error}") from error


def parse_overrides(assignments: Iterable[str]) -> dict[str, str]:
    """KEY=VALUE strings as a layer for `resolve_settings`."""
    layer = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"'{assignment}' should be KEY=VALUE, such as finetune.epochs=3.")
        layer[key.strip()] = value.strip()
    return layer


def _nearest(key: str, known: Iterable[str]) -> str:
    def likeness(candidate: str) -> float:
        spellings = (candidate, candidate.rpartition(".")[2])
        return max(difflib.SequenceMatcher(None, key.lower(), spelling).ratio() for spelling in spellings)

    return max(known, key=likeness)
