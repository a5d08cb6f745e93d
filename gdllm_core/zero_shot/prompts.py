"""The question that a prompted model is asked about each pair."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from gdllm_core.documents import Document, Event
from gdllm_core.labels import LabelSet
from gdllm_core.sentences import sentence_starts

# Of an event's sentence, at most this many characters on each side of it are shown.
CONTEXT = 400


def prompts(documents: Iterable[Document], labels: LabelSet) -> Iterator[str]:
    """One for each relation. All that they have in common comes first, where a model computes it once."""
    unknown = "" if labels.vague is None else f" {labels.names[labels.vague]} means that the text does not say."
    instruction = (
        "Two events in the text are marked [EV1] … [/EV1] and [EV2] … [/EV2]. How is EV1 related in time to EV2? "
        f"Reply with one of these labels and nothing else: {', '.join(labels.names)}.{unknown}"
    )
    for document in documents:
        starts = sentence_starts(document.text)
        boundaries = sorted({0, *starts, len(document.text)})
        for source, target in document.pairs():
            excerpt = _excerpt(document.text, boundaries, document.events[source], document.events[target])
            yield f"{instruction}\n\nText: {excerpt}"


def _excerpt(text: str, boundaries: list[int], source: Event, target: Event) -> str:
    """The two events' sentences with the markers in place. What lies between them is left out."""
    (start, first_end), (second_start, end) = sorted(_context(boundaries, event) for event in (source, target))
    end = max(end, first_end)
    # At one offset a closing marker comes before an opening one.
    marks = [(source.end, 0, " [/EV1]"), (target.end, 0, " [/EV2]"), (source.start, 1, "[EV1] ")]
    marks = sorted([*marks, (target.start, 1, "[EV2] ")])
    pieces = []
    for i, (offset, _, marker) in enumerate(marks):
        if i == 2 and first_end < second_start:
            pieces += [text[start:first_end], " … "]
            start = second_start
        pieces += [text[start:offset], marker]
        start = offset
    return " ".join("".join([*pieces, text[start:end]]).split())


def _context(boundaries: list[int], event: Event) -> tuple[int, int]:
    start = boundaries[bisect_right(boundaries, event.start) - 1]
    end = boundaries[bisect_right(boundaries, event.end - 1)]
    return max(start, event.start - CONTEXT), min(end, event.end + CONTEXT)
