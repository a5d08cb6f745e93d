"""The order in which training sees its pairs, and how fast it learns from them."""

from collections.abc import Sequence

import numpy as np

from gdllm_core.language.encodings import Passage

# Unless told otherwise, training shows the model about this many pairs and takes about this many steps,
# within the range of epochs below.
PAIRS_SHOWN, STEPS_TAKEN = 20_000, 120
FEWEST_EPOCHS, MOST_EPOCHS = 2, 10
HEAD_ALONE = 0.08
WARM_UP = 0.1


def default_epochs(pairs: int, steps: int) -> int:
    """From the pairs and steps in one epoch."""
    return min(max(round(PAIRS_SHOWN / pairs), round(STEPS_TAKEN / steps), FEWEST_EPOCHS), MOST_EPOCHS)


def plan_epoch(groups: Sequence[list[Passage]], step_pairs: int, seed: int, epoch: int) -> list[list[Passage]]:
    """Each optimizer step's passages, with at least `step_pairs` pairs in every step but the last.

    Passages that have a prefix in common stay side by side, in runs of up to `step_pairs`.
    """
    random = np.random.default_rng([seed, epoch])
    runs = [
        [group[i] for i in run]
        for group in groups
        for run in np.array_split(np.arange(len(group)), -(-len(group) // step_pairs))
    ]
    steps: list[list[Passage]] = []
    pairs = step_pairs
    for i in random.permutation(len(runs)):
        if pairs >= step_pairs:
            steps.append([])
            pairs = 0
        steps[-1] += runs[i]
        pairs += sum(len(passage.rows) for passage in runs[i])
    return steps


def rate_factors(step: int, steps: int) -> tuple[float, float]:
    """The head's and the adapter's share of their peak rates. Both end in a linear decay to zero.

    The head learns alone at first. An adapter that starts with it learns how common each label is in the quickest
    way, by giving every token the same vector, and does not recover.
    """
    decay = 1 - step / steps
    return decay, min(decay, max(0, ((step + 1) / steps - HEAD_ALONE) / WARM_UP))
