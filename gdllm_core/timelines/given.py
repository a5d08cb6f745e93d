"""What a user may hand over for prediction: a text, perhaps with its events, and perhaps with pairs to answer."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gdllm_core.corpora import limits
from gdllm_core.corpora.reading import check_events
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.errors import InputError

Given = str | Document | Mapping[str, Any]

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Text(BaseModel):
    """A document in the native format, of which only the text is needed."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = None
    text: str
    events: tuple[Event, ...] = Field((), description="If there are any, they are taken as given.")
    relations: tuple[Relation, ...] = Field((), description="If there are any, just these pairs are answered.")


def as_document(given: Given | Text, number: int) -> Document:
    """Checked, and without labels. One without an id is known by its `number`."""
    if isinstance(given, Mapping):
        try:
            given = Text.model_validate(dict(given))
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            raise InputError(f"Document {number}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from error
    if isinstance(given, Text):
        given = Document(given.id or str(number), given.text, given.events, given.relations)
    elif isinstance(given, str):
        given = Document(str(number), given, ())
    elif not isinstance(given, Document):
        raise InputError(f"Document {number} is a {type(given).__name__}. Give a string, a Document or a dict.")
    return _checked(given)


def _checked(document: Document) -> Document:
    place = f"Document {document.id!r}"
    ids = check_events(document.text, document.events, place)
    limits.PAIRS.check(len(document.relations), place)
    names = (name for event in document.events for name in (event.id, event.type or ""))
    if any(map(_HALF_A_CHARACTER.search, (document.id, document.text, *names))):
        raise InputError(f"{place} holds half of a UTF-16 surrogate pair, which is not text.")
    pairs = dict.fromkeys((relation.source, relation.target) for relation in document.relations)
    for source, target in pairs:
        if source == target or source not in ids or target not in ids:
            raise InputError(f"{place}: the pair {source!r} and {target!r} does not name two of its events.")
    relations = tuple(Relation(*pair) for pair in pairs)
    return Document(document.id, document.text, document.events, relations, document.split)
