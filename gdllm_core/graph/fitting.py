"""The training loop of the paper's graph networks."""

from copy import deepcopy

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from gdllm_core.errors import InputError
from gdllm_core.graph.curves import steady_peak
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.event_graph import event_types
from gdllm_core.graph.model import GraphModel
from gdllm_core.graph.networks import one_thread
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import gold_indices

EPOCH_SPREAD = 1


@one_thread()
def fit_model(
    train: ScoredPairs, dev: ScoredPairs, settings: GraphSettings, seed: int, monitor: Monitor
) -> tuple[GraphModel, int]:
    """The model as it was after its best epoch on dev, and that epoch, counted from one."""
    model = GraphModel(train.labels, event_types(train.documents), settings, seed)
    random = np.random.default_rng(seed)

    documents = list(train.by_document())
    documents = [documents[i] for i in random.permutation(len(documents))]
    batches = list(model.builder.batches(documents, settings.step_pairs))
    gold = torch.from_numpy(gold_indices([document for document, _ in documents], train.labels))
    answers = gold.split([len(batch.pair_probabilities) for batch in batches])
    dev_graphs, dev_gold = list(model.graphs(dev)), dev.gold()

    optimizer = torch.optim.Adam(model.network.parameters(), settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, settings.epochs * len(batches))
    curve, snapshots = [], []
    for epoch in range(1, settings.epochs + 1):
        total_loss = 0.0
        for i in random.permutation(len(batches)):
            loss = cross_entropy(model.network(batches[i]), answers[i], reduction="sum")  # equation 8
            optimizer.zero_grad()
            # Every pair weighs the same, whatever the size of its batch.
            (loss * len(batches) / len(gold)).backward()
            optimizer.step()
            schedule.step()
            total_loss += loss.item()

        refined = model.score(dev_graphs)
        if not np.isfinite(refined).all():
            raise InputError("Training the graph diverged. Lower graph.learning_rate.")
        curve.append(DecisionRule.fit(dev.labels, refined, dev_gold).score(refined, dev_gold))
        snapshots.append(deepcopy(model.network.state_dict()))
        monitor.metrics(epoch, {"graph_loss": total_loss / len(gold), "graph_dev_micro_f1": curve[-1]})
        monitor.progress("Training the graph", epoch, settings.epochs)

    best = steady_peak(curve, EPOCH_SPREAD, preferred=0)
    model.network.load_state_dict(snapshots[best])
    return model, best + 1
