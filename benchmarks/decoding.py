"""python -m benchmarks.decoding: the decoder's time and memory on made-up documents whose scores are pure noise."""

import resource
import time
from collections.abc import Iterator

import numpy as np

from gdllm_core.decoding.decoder import decode
from gdllm_core.decoding.intervals import Pairs
from gdllm_core.labels import LabelSet

INTERVALS = ("BEFORE", "AFTER", "INCLUDES", "IS_INCLUDED", "SIMULTANEOUS")
LABELS = {
    "matres": LabelSet(("BEFORE", "AFTER", "EQUAL", "VAGUE")),
    "tbdense": LabelSet((*INTERVALS, "VAGUE")),
    "tddman": LabelSet(INTERVALS),
}


def documents() -> Iterator[tuple[str, Pairs]]:
    yield "300 events, all pairs", np.transpose(np.triu_indices(300, 1))
    for events in (1_500, 15_000):
        near = [(i, j) for i in range(events) for j in range(i + 1, min(events, i + 11))]
        yield f"{events:,} events, each with the next ten", np.array(near)
    anywhere = np.random.default_rng(0).integers(1_500, size=(15_000, 2))
    yield "1,500 events, pairs at any distance", anywhere[anywhere[:, 0] != anywhere[:, 1]]


def main() -> None:
    for document, pairs in documents():
        for name, labels in LABELS.items():
            weights = np.random.default_rng(0).dirichlet(np.ones(len(labels)), len(pairs))
            started = time.process_time()
            decode(pairs, weights, labels)
            print(f"{document} ({len(pairs):,} pairs), {name} labels: {time.process_time() - started:.2f} s")
    print(f"Peak memory of the process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
