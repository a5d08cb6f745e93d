"""Asking every pair in text order, so that a network's answer for (j, i) is the inverse of its answer for (i, j)."""

from dataclasses import replace

import numpy as np

from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.pair_table import Probabilities


def in_text_order(pairs: ScoredPairs) -> ScoredPairs:
    """The same rows with each backward pair turned round. Nothing changes unless every label has an inverse."""
    if not pairs.labels.invertible:
        return pairs
    inverses = pairs.labels.inverse_names
    documents = [document.in_text_order(inverses) for document in pairs.documents]
    return replace(pairs, documents=documents, probabilities=turn_backward_rows(pairs, pairs.probabilities))


def turn_backward_rows(pairs: ScoredPairs, probabilities: Probabilities) -> Probabilities:
    """Takes probabilities from the pairs' own directions to text order, or back."""
    if not pairs.labels.invertible:
        return probabilities
    backward = np.array([source > target for d in pairs.documents for source, target in d.pairs()], dtype=bool)
    return np.where(backward[:, None], probabilities[:, np.array(pairs.labels.inverses)], probabilities)
