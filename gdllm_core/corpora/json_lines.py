"""Files with one JSON record a line."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gdllm_core.corpora import limits
from gdllm_core.corpora.files import File
from gdllm_core.corpora.reading import Reading, numbered_lines
from gdllm_core.errors import InputError


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


Parsed = TypeVar("Parsed", bound=Record)


def records(file: File, kind: type[Parsed], reading: Reading) -> Iterator[tuple[int, Parsed]]:
    """Each record with its line number."""
    text = reading.text(file, limits.FILE_BYTES)
    if not text or text.isspace():
        raise InputError(f"{file.shown}: the file is empty, and holds no documents.")
    for number, line in numbered_lines(text):
        limits.DOCUMENT_BYTES.check(len(line), file.at(number))
        if line.isspace():
            continue
        try:
            yield number, kind.model_validate_json(line.strip())
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            place = ".".join(map(str, problem["loc"])) or "expected one whole JSON document a line"
            raise file.error(number, f"{place}: {problem['msg'].replace('line 1 column', 'column')}") from error
