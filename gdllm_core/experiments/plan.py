"""The runs of an experiment: every system on every corpus with every seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import PurePath
from typing import Any

from gdllm_core.settings import DEFAULT_PRESET, Settings, resolve_settings

DEFAULT_SEEDS = 3


@dataclass(frozen=True, slots=True)
class PlannedRun:
    system: str
    preset: str
    settings: Settings

    @property
    def language_model(self) -> str:
        """Equal for two runs that differ only in their graph."""
        return self.settings.model_dump_json(exclude={"graph"})


@dataclass(frozen=True, slots=True)
class Grid:
    """The options of `gdllm run`, each with any number of values. A system is one combination of the first four."""

    presets: Sequence[str] = ()
    models: Sequence[str] = ()
    encodings: Sequence[str] = ()
    graphs: Sequence[str] = ()
    corpora: Sequence[str] = ()
    seeds: Sequence[int] = ()
    config: Mapping[str, Any] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)

    def runs(self) -> list[PlannedRun]:
        """Without `seeds`, each system runs with its own seed and the next two."""
        systems: dict[str, tuple[str, list[Settings]]] = {}
        choices = product(*map(_or_default, (self.models, self.encodings, self.graphs)))
        for preset, (model, encoding, graph) in product(self.presets or [DEFAULT_PRESET], choices):
            settings = self._settings(preset, {"model": model, "encoding": encoding, "graph": graph})
            systems.setdefault(repr(settings), (preset, settings))
        names = _names([(preset, settings[0]) for preset, settings in systems.values()])
        return [
            PlannedRun(name, preset, settings)
            for name, (preset, all_settings) in zip(names, systems.values(), strict=True)
            for settings in all_settings
        ]

    def _settings(self, preset: str, system: Mapping[str, str | None]) -> list[Settings]:
        def resolve(**more: object) -> Settings:
            return resolve_settings(preset, self.config, {**system, **more}, self.overrides)

        seeds = self.seeds or [resolve().seed + i for i in range(DEFAULT_SEEDS)]
        every = [resolve(corpus=corpus, seed=seed) for corpus in _or_default(self.corpora) for seed in seeds]
        return list({repr(settings): settings for settings in every}.values())


def _or_default(values: Sequence[str]) -> list[str | None]:
    return [*values] or [None]


def _names(systems: Sequence[tuple[str, Settings]]) -> list[str]:
    """The model's name, and whatever else differs between the systems."""
    models = {settings.model for _, settings in systems}
    short = len({PurePath(model).name for model in models}) == len(models)
    details = [(settings.encoding, settings.graph.kind) for _, settings in systems]
    differing = [i for i, values in enumerate(zip(*details, strict=True)) if len(set(values)) > 1]

    def name(settings: Settings, words: Sequence[str]) -> str:
        model = PurePath(settings.model).name if short else settings.model
        model += " + auxiliary" if settings.auxiliary else ""
        return f"{model} ({', '.join(words)})" if words else model

    words = [[detail[i] for i in differing] for detail in details]
    names = [name(settings, own) for (_, settings), own in zip(systems, words, strict=True)]
    if len(set(names)) == len(names):
        return names
    return [name(settings, [preset, *own]) for (preset, settings), own in zip(systems, words, strict=True)]
