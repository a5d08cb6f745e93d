"""How a corpus's files, labels and splits are read."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints

from gdllm_core.documents import Split
from gdllm_core.labels import VAGUE
from gdllm_core.section import Section


def _listed(value: object) -> object:
    """`--set` gives a list as one string: A,B or ["A", "B"]."""
    if not isinstance(value, str):
        return value
    return [name for item in value.strip("[]").split(",") if (name := item.strip(" \"'"))]


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("name an encoding that Python knows, such as cp1251") from None


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Format = Literal["auto", "jsonl", "maven-ere", "timeml", "brat", "table"]
Column = Literal["text", "label", "id", "split"]


class FileSettings(Section):
    format: Format = "auto"
    encoding: Annotated[Name, AfterValidator(_encoding)] = "utf-8"
    columns: dict[Column, Name] = Field(default_factory=dict)
    event_types: Names = ()


class LabelSettings(Section):
    """`drop` and `reverse` name labels as the files have them; `inverse` and `none`, as `rename` leaves them."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    drop: Names = ()
    reverse: Names = ()
    rename: dict[Name, Name] = Field(default_factory=dict)
    inverse: dict[Name, Name] = Field(default_factory=dict)
    none: Name = VAGUE
    text_order: bool = False


class SplitSettings(Section):
    rename: dict[Name, Split] = Field(default_factory=dict)
    ignore: bool = False
    share: float = Field(0.15, gt=0, lt=0.5)
    seed: int = Field(0, ge=0)


class CorpusSettings(Section):
    files: FileSettings = FileSettings()
    labels: LabelSettings = LabelSettings()
    splits: SplitSettings = SplitSettings()
