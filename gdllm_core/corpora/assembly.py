"""From documents as annotated to a corpus with one relation for each pair, and one id for each document."""

from collections import Counter
from collections.abc import Mapping

from gdllm_core.corpora import limits
from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.reading import Draft, Link, Reading
from gdllm_core.corpora.relabelling import Change, Relabelling, describe
from gdllm_core.documents import Document, Relation
from gdllm_core.errors import InputError

Inverses = Mapping[str | None, str | None]


def assemble(name: str, reading: Reading, keep_unlabelled: bool = False) -> Corpus:
    """Documents stay in the order of `reading.documents`. Only test documents keep unlabelled pairs, unless asked."""
    written = {link.label for document in reading.documents for link in document.links if link.label}
    limits.LABELS.check(len(written), name)
    relabelling = Relabelling(written, reading.settings.labels, reading.scheme)
    possible = relabelling.label_set(change.label for change in relabelling.changes.values() if not change.drop)
    inverses = possible.inverse_names

    documents = []
    for draft, unique in zip(reading.documents, _unique_ids(reading), strict=True):
        links = _relabel(draft, relabelling.changes, reading, keep_unlabelled or draft.split == "test")
        relations = tuple(
            Relation(link.source, link.target, link.label) for link in _distinct(links, inverses, reading)
        )
        document = Document(unique, draft.text, tuple(draft.events), relations, draft.split)
        documents.append(_in_text_order(document, inverses) if reading.settings.labels.text_order else document)
        draft.links = []  # A large corpus is never held twice.

    used = {relation.label for document in documents for relation in document.relations if relation.label}
    labels = relabelling.label_set(used)
    skipped = sorted(reading.skipped, key=lambda item: (item.file, item.line))
    notes = (*reading.notes, *relabelling.notes, *describe(labels, used))
    return Corpus(name, labels, tuple(documents), tuple(skipped), notes)


def _unique_ids(reading: Reading) -> list[str]:
    """An id that several files use gets the file's name in front."""
    uses = Counter(document.id for document in reading.documents)
    ids: dict[str, None] = {}
    for document in reading.documents:
        unique, file = document.id, document.file.name
        if uses[unique] > 1:
            unique = str(file.with_suffix("")) if unique == file.stem else f"{file.with_suffix('')}/{unique}"
            reading.note("Documents with the same id in different files have the file's name added to it.")
        if unique in ids:
            raise document.file.error(document.line, f"the document id '{document.id}' is used twice")
        ids[unique] = None
    return list(ids)


def _relabel(document: Draft, changes: Mapping[str, Change], reading: Reading, keep_unlabelled: bool) -> list[Link]:
    links = []
    for link in document.links:
        source, target, label, file, line = link
        if not label:
            if keep_unlabelled:
                links.append(link)
            else:
                reading.skip_link(link, f"no label, outside the test split: {source} and {target}")
        elif (change := changes[label]).drop:
            reading.skip_link(link, f"in labels.drop: {source} {change.label} {target}")
        elif change.reverse:
            links.append(Link(target, source, change.label, file, line))
        else:
            links.append(link if change.label == label else Link(source, target, change.label, file, line))
    return links


def _distinct(links: list[Link], inverses: Inverses, reading: Reading) -> list[Link]:
    """The first link of each pair, unless the pair's links disagree."""
    kept: dict[tuple[str, str], Link] = {}
    repeated: dict[tuple[str, str], list[Link]] = {}
    for link in links:
        pair = (link.source, link.target) if link.source < link.target else (link.target, link.source)
        if pair in kept:
            repeated.setdefault(pair, [kept[pair]]).append(link)
        else:
            kept[pair] = link
    for pair, group in repeated.items():
        first, *others = sorted(group, key=lambda link: not link.label)
        if _agree(group, inverses):
            kept[pair] = first
            for link in others:
                reading.skip_link(link, f"duplicate pair: {link.source} and {link.target}, as in {_place(first, link)}")
        else:
            del kept[pair]
            for link in group:
                other = _place(others[0] if link is first else first, link)
                reading.skip_link(link, f"conflicting labels: {link.source} {link.label} {link.target}, see {other}")
    return list(kept.values())


def _place(link: Link, seen_from: Link) -> str:
    return f"line {link.line}" + ("" if link.file == seen_from.file else f" of {link.file}")


def _agree(group: list[Link], inverses: Inverses) -> bool:
    forward = {link.label for link in group if link.label and link.source == group[0].source}
    backward = {link.label for link in group if link.label and link.source != group[0].source}
    if len(forward) > 1 or len(backward) > 1:
        return False
    # Two labels without known inverses may well be each other's.
    return all(inverses[a] == b or not (inverses[a] or inverses[b]) for a in forward for b in backward)


def _in_text_order(document: Document, inverses: Inverses) -> Document:
    for relation, (source, target) in zip(document.relations, document.pairs(), strict=True):
        if source > target and relation.label and not inverses[relation.label]:
            raise InputError(
                f"labels.text_order needs the inverse of {relation.label}. Set labels.inverse.{relation.label}."
            )
    return document.in_text_order(inverses)
