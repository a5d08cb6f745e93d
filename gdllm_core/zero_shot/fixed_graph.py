"""Zero-GDLLM: one graph attention layer whose parameters are set by hand."""

import numpy as np
from scipy.special import softmax

from gdllm_core.documents import Document
from gdllm_core.labels import LabelSet
from gdllm_core.pair_table import Probabilities

# No answer is taken as certain, so that the graph can overturn one that is given as a bare label.
SMOOTHING = 0.1
WEIGHT = 2.0


def refine(document: Document, probabilities: Probabilities, labels: LabelSet) -> Probabilities:
    """With d = 1 for a label whose source starts first, -1 for one whose target does, and 0 for the rest:

    α_ij = softmax_j(max p_ij)                 over the scored pairs of event i, in either direction
    h_i  = Σ_j α_ij · (d · p_ij)               how early event i is among its neighbours
    s_ij = log p_ij + WEIGHT · (h_i - h_j) · d
    """  # noqa: RUF002
    direction = np.array([{"<": 1, ">": -1}.get((meaning or "?")[0], 0) for meaning in labels.meanings])
    sources, targets = np.array(document.pairs()).T
    smoothed = (1 - SMOOTHING) * probabilities + SMOOTHING / len(labels)
    attention, precedence = np.exp(smoothed.max(axis=1)), smoothed @ direction

    ends, count = np.concatenate([sources, targets]), len(document.events)
    messages = np.bincount(ends, np.concatenate([attention * precedence, -attention * precedence]), count)
    earliness = messages / np.bincount(ends, np.tile(attention, 2), count).clip(min=1)
    logits = np.log(smoothed) + WEIGHT * np.outer(earliness[sources] - earliness[targets], direction)
    refined: Probabilities = softmax(logits, axis=1).astype(np.float32)
    return refined
