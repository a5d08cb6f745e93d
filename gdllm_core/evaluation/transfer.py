"""A trained model on another corpus."""

from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import Any

from gdllm_core.corpora.catalog import NAMED, load_corpus
from gdllm_core.corpora.corpus import Corpus
from gdllm_core.decoding.order import implies
from gdllm_core.documents import Document
from gdllm_core.errors import InputError
from gdllm_core.evaluation.results import predict_and_score
from gdllm_core.evaluation.seen import SEEN_TEXTS, SeenTexts
from gdllm_core.labels import LabelSet
from gdllm_core.model import TrainedModel
from gdllm_core.monitor import Monitor


def evaluate_model(
    model: TrainedModel, corpus: Corpus, out: Path, monitor: Monitor | None = None, keep_seen: bool = False
) -> dict[str, Any]:
    """Write `out/predictions.parquet` and return the metrics. Every document counts as a test document."""
    documents = [replace(document, split="test") for document in corpus.documents if document.relations]
    if not documents:
        raise InputError(f"{corpus.name} has no pairs of events. `gdllm corpus` shows what was read and skipped.")
    kept, left_out, account = _leave_out_seen(model, documents, keep_seen)
    used = {relation.label for document in kept for relation in document.relations}
    meanings = dict(zip(corpus.labels.names, corpus.labels.meanings, strict=True))
    _check_labels({name: meaning for name, meaning in meanings.items() if name in used}, corpus, model.labels)

    metrics = predict_and_score(model.score(kept, monitor), model.refiner, ["test"], "test", out)
    notes = [account, *metrics["notes"]]
    ours = zip(model.labels.names, model.labels.meanings, strict=True)
    if differing := [
        name for name, meaning in ours if name in used and meaning and meanings[name] not in (None, meaning)
    ]:
        notes.append(
            f"The model and the corpus mean different things by {', '.join(differing)}, as when one orders start "
            "points and the other intervals. Labels are matched by name, and consistency takes the model's meanings."
        )
    return metrics | {"corpus": corpus.name, "left_out": left_out, "notes": notes}


def _leave_out_seen(
    model: TrainedModel, documents: list[Document], keep_seen: bool
) -> tuple[list[Document], list[str], str]:
    """The documents to score, the ids of the others, and a note that says so."""
    seen = _seen_texts(model)
    if seen is None:
        note = (
            "This model is from a release that kept no record of its training texts, so no document was left out. "
            "Scores run high if it trained on any of them; a model trained again has the record."
        )
        return documents, [], note
    known = [document for document in documents if document in seen]
    if not known:
        return documents, [], "The model neither trained nor was tuned on any of these documents."
    pairs = sum(len(document.relations) for document in known)
    which = f"{len(known):,} of {len(documents):,} documents ({pairs:,} pairs)"
    if keep_seen:
        return documents, [], f"The model trained or was tuned on {which}. They were kept, so the scores run high."
    if len(known) == len(documents):
        raise InputError(
            f"The model trained or was tuned on {which}, so none is left to score. "
            "Give it other documents, or pass --keep-seen for scores that will run high."
        )
    ids = dict.fromkeys(document.id for document in known)
    note = f"Left out {which}, because the model trained or was tuned on their texts. metrics.json lists them."
    return [document for document in documents if document.id not in ids], list(ids), note


def _seen_texts(model: TrainedModel) -> SeenTexts | None:
    """A model of format version 1 has no record, but a named corpus always had the same split."""
    if (model.folder / SEEN_TEXTS).exists():
        return SeenTexts.load(model.folder / SEEN_TEXTS)
    name = model.settings.get("corpus")
    return SeenTexts.of(load_corpus(name).documents) if name in NAMED else None


def _check_labels(used: dict[str, str | None], corpus: Corpus, labels: LabelSet) -> None:
    lacking = [name for name in used if name not in labels.names]
    if not lacking:
        return
    renames = {name: labels.none if name == corpus.labels.none else _nearest(used[name], labels) for name in lacking}
    options = [f"labels.rename.{name}={ours}" for name, ours in renames.items() if ours]
    if dropped := [name for name, ours in renames.items() if not ours]:
        options.append(f"labels.drop={','.join(dropped)}")
    raise InputError(
        f"{corpus.name} has labels that the model lacks: {', '.join(lacking)}. The model answers "
        f"{', '.join(labels.names)}. Map each with --set labels.rename.THEIRS=OURS, or leave its pairs out with "
        f"--set labels.drop=THEIRS. For example: {' '.join(f'--set {quote(option)}' for option in options)}"
    )


def _nearest(meaning: str | None, labels: LabelSet) -> str | None:
    """A label that follows from the meaning, or failing that the only one from which the meaning follows."""
    if meaning is None:
        return None
    ours = [(name, other) for name, other in zip(labels.names, labels.meanings, strict=True) if other]
    wider = [name for name, other in sorted(ours, key=lambda label: label[1].count("?")) if implies(meaning, other)]
    narrower = [name for name, other in ours if implies(other, meaning)]
    return wider[0] if wider else narrower[0] if len(narrower) == 1 else None
