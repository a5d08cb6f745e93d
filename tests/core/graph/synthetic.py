"""Random corpora, and the probabilities of a made-up language model on them."""

from itertools import combinations

import numpy as np
import pyarrow.parquet as pq

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.corpora.dataset import read_dataset, write_dataset
from gdllm_core.documents import Document, Event, Relation
from gdllm_core.evaluation.results import evaluate
from gdllm_core.graph.scored_pairs import ScoredPairs, gold_indices
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.graph.training import train_graph
from gdllm_core.labels import LabelSet
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import build_table

LABELS = LabelSet(("BEFORE", "AFTER", "EQUAL", "VAGUE"))


def document(types, relations, id="d", split=None):
    """One event per type; relations as (source position, target position, label)."""
    events = tuple(Event(f"e{i}", i, i + 1, type) for i, type in enumerate(types))
    relations = tuple(Relation(f"e{i}", f"e{j}", label) for i, j, label in relations)
    return Document(id, "x" * len(events), events, relations, split)


def noisy_pairs(labels=LABELS, seed=0, skill=2.0):
    """The label follows from the source's type, so a graph has something to learn. Some documents have no pairs."""
    random = np.random.default_rng(seed)
    documents = [document([], [], "empty", "train"), document(["T0", None], [], "unrelated", "test")]
    for n, split in enumerate(["train", "dev", "train", "test"] * 5):
        kinds = random.integers(len(labels), size=random.integers(4, 9))
        near = [(i, j, labels.names[kinds[i]]) for i, j in combinations(range(len(kinds)), 2) if j - i < 4]
        documents.append(document([f"T{kind}" for kind in kinds], near, f"d{n}", split))
    gold = gold_indices(documents, labels)
    odds = np.exp(random.normal(size=(len(gold), len(labels))) + skill * np.eye(len(labels))[gold])
    return ScoredPairs(documents, labels, (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32))


def run_stages(pairs, folder, **settings):
    """Graph training and evaluation through their files. Returns the metrics."""
    inputs, answers, table = folder / "inputs", folder / "answers", folder / "probabilities.parquet"
    write_dataset(Corpus("made-up", pairs.labels, tuple(pairs.documents), notes=("A note.",)), inputs, answers)
    corpus = read_dataset(inputs)
    pq.write_table(build_table(corpus.documents, pairs.labels, pairs.probabilities), table)
    train_graph(corpus, table, GraphSettings(**{"epochs": 2} | settings), 0, folder / "graph", Monitor())
    return evaluate(read_dataset(inputs, answers), table, folder / "graph", folder)
