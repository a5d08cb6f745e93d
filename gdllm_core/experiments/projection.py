"""t-SNE of the vectors from which each ablation classifies its pairs."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.graph.model import GraphModel
from gdllm_core.graph.refiner import Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs

FEWEST_POINTS, MOST_POINTS = 4, 1500
PERPLEXITY = 30
SCHEMA = pa.schema({"variant": pa.string(), "gold": pa.string(), "x": pa.float32(), "y": pa.float32()})


def project(corpus: Corpus, probabilities: Path, graphs: Mapping[str, Path], out: Path) -> None:
    """Writes a point for each variant in `graphs` and each test pair that has a relation, or a sample of those."""
    pairs = ScoredPairs.read(corpus, probabilities).split("test")
    gold = np.array([relation.label for document in pairs.documents for relation in document.relations])
    relations = [name for i, name in enumerate(corpus.labels.names) if i != corpus.labels.vague]
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(gold, relations)))[:MOST_POINTS]
    with pq.ParquetWriter(out, SCHEMA) as writer:
        for variant, folder in graphs.items() if len(chosen) >= FEWEST_POINTS else ():
            vectors = representations(Refiner.load(folder), pairs)[chosen]
            # A start from principal components is undefined when every pair has the same vector.
            tsne = TSNE(perplexity=min(PERPLEXITY, (len(chosen) - 1) / 3), init="random", max_iter=500, random_state=0)
            writer.write_table(
                pa.table([[variant] * len(chosen), gold[chosen], *tsne.fit_transform(vectors).T], SCHEMA)
            )


def representations(refiner: Refiner, pairs: ScoredPairs) -> NDArray[np.float32]:
    """[h_i ‖ p_ij ‖ h_j] with the paper's graph, and p_ij with none."""
    if not isinstance(refiner.model, GraphModel):
        return pairs.probabilities
    given: list[torch.Tensor] = []
    classifier = refiner.model.network.get_submodule("classifier.linear")
    with classifier.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0])):
        refiner.refine(pairs.documents, pairs.probabilities)
    return torch.cat(given).numpy()
