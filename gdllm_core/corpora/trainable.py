"""Whether a model can be trained on a corpus."""

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.documents import SPLITS


def obstacle(corpus: Corpus) -> str | None:
    """Why it cannot, and what to do about that."""
    labels = {split: {r.label for d in corpus.split(split) for r in d.relations} for split in SPLITS}
    if not any(found - {None} for found in labels.values()):
        return "no pair of events has a label. `gdllm corpus` shows what was read and what was skipped."
    if not labels["train"]:
        donor = "test" if labels["test"] - {None} else "dev"
        return (
            f"the train split has no labelled pairs. Reassign the splits with splits.rename, as in "
            f"--set splits.rename.{donor}=train, or have new ones made with --set splits.ignore=true."
        )
    if None in labels["train"] | labels["dev"]:
        return "a pair outside the test split has no label."
    if len(labels["train"]) == 1:
        (only,) = labels["train"]
        return f"every training pair has the same label, {only}, so there is nothing to learn.{_direction(corpus)}"
    for split in SPLITS[1:]:
        if not labels[split]:
            return (
                f"the {split} split has no pairs. Put labelled documents in it, or give at least three different "
                "labelled texts and have new splits made with --set splits.ignore=true."
            )
    return None


def _direction(corpus: Corpus) -> str:
    forward = {source < target for document in corpus.split("train") for source, target in document.pairs()}
    advice = " If the direction of a link is what should be learned, set labels.text_order=true."
    return advice if len(forward) > 1 and len(corpus.labels) > 1 else ""
