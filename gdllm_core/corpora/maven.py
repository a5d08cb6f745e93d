"""MAVEN-ERE: tokenized documents whose relations join coreference chains."""

import re
from collections.abc import Sequence
from itertools import accumulate, product

from pydantic import Field

from gdllm_core.corpora import limits
from gdllm_core.corpora.files import File
from gdllm_core.corpora.json_lines import Record, records
from gdllm_core.corpora.reading import Draft, Link, Reading
from gdllm_core.documents import Event
from gdllm_core.labels import define

# Clinical corpora use these names too, and mean other things by them.
SCHEME = {
    **define("OVERLAP", "OVERLAPPED_BY", "<<><"),
    **define("BEGINS-ON", "BEGINS-ON", "=<>?"),
    **define("ENDS-ON", "IAFTER", "<<=<"),
}


class _Mention(Record):
    id: str
    trigger_word: str | None = None
    sent_id: int
    offset: tuple[int, int]
    type: str | None = None


class _Chain(Record):
    id: str
    type: str | None = None
    mention: list[_Mention]


class _Time(Record):
    id: str


class _Document(Record):
    id: str
    split: str | None = None
    tokens: list[list[str]]
    events: tuple[_Chain, ...] = ()
    event_mentions: tuple[_Mention, ...] = ()  # the test set has these instead of chains
    TIMEX: tuple[_Time, ...] = ()
    temporal_relations: dict[str, list[tuple[str, str]]] = Field(default_factory=dict)


def recognises(file: File) -> bool:
    with file.path.open("rb") as content:
        first = next(
            (line for line in iter(lambda: content.readline(limits.DOCUMENT_BYTES.most), b"") if line.strip()), b""
        )
    return bool(re.search(rb'"(temporal_relations|event_mentions|TIMEX)"\s*:', first)) and b'"tokens"' in first


def read(files: Sequence[File], reading: Reading) -> None:
    reading.scheme |= SCHEME
    reading.note(
        "A MAVEN-ERE relation holds for every mention of its two events. Causal and subevent relations are not read."
    )
    for file in files:
        split = reading.splits.of_file(file)
        for line, record in records(file, _Document, reading):
            text = "\n".join(" ".join(sentence) for sentence in record.tokens)
            limits.CHARACTERS.check(len(text), file.at(line))
            events, links = _events(record, text, file, line), _links(record, file, line, reading)
            own = reading.splits.of_field(record.split, file, line)
            reading.add(Draft(file, line, record.id, text, events, links, own or split))


def _events(record: _Document, text: str, file: File, line: int) -> list[Event]:
    starts, position = [], 0  # per sentence: where each token starts, and where one more would
    for sentence in record.tokens:
        starts.append(list(accumulate((len(token) + 1 for token in sentence), initial=position)))
        position = max(starts[-1][-1], position + 1)

    mentions = [(mention, chain.type) for chain in record.events for mention in chain.mention]
    events = []
    for mention, kind in mentions or [(mention, mention.type) for mention in record.event_mentions]:
        number, (first, end) = mention.sent_id, mention.offset
        place = f"mention '{mention.id}' is at tokens {first} to {end} of sentence {number}"
        if not (0 <= number < len(starts) and 0 <= first < end < len(starts[number])):
            raise file.error(line, f"{place}, which the document does not have")
        event = Event(mention.id, starts[number][first], starts[number][end] - 1, kind)
        found = text[event.start : event.end]
        if mention.trigger_word and _letters(found) != _letters(mention.trigger_word):
            raise file.error(line, f"{place}, which is {found[:80]!r} and not {mention.trigger_word[:80]!r}")
        events.append(event)
    return events


def _letters(words: str) -> str:
    """A trigger is quoted from the untokenized sentence."""
    return "".join(filter(str.isalnum, words.casefold()))


def _links(record: _Document, file: File, line: int, reading: Reading) -> list[Link]:
    mentions = {chain.id: [mention.id for mention in chain.mention] for chain in record.events if chain.mention}
    times, name, place = {time.id for time in record.TIMEX}, str(file.name), file.at(line)
    links: list[Link] = []
    for label, pairs in record.temporal_relations.items():
        for source, target in pairs:
            if source in times or target in times:
                reading.skip(file, line, f"link to a time: {source} and {target}")
            elif source == target:
                reading.skip(file, line, f"self-link: {source}")
            else:
                sources, targets = mentions.get(source) or [source], mentions.get(target) or [target]
                limits.PAIRS.check(len(links) + len(sources) * len(targets), place)
                links += [Link(first, second, label, name, line) for first, second in product(sources, targets)]
    return links
