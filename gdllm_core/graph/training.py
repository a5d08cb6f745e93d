"""The graph stage: train the network, fit the decision rules, and choose what answers."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.refiner import Choice, Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.graph.text_order import in_text_order, turn_backward_rows
from gdllm_core.monitor import Monitor
from gdllm_core.timelines.calibration import Calibration

if TYPE_CHECKING:
    from gdllm_core.graph.model import GraphModel
    from gdllm_core.graph.relational import RelationalModel


def train_graph(
    corpus: Corpus, probabilities: Path, settings: GraphSettings, seed: int, out: Path, monitor: Monitor
) -> float:
    """Fill `out` with what `Refiner.load` and `Calibration.load` read, and return the micro-F1 on dev."""
    pairs = ScoredPairs.read(corpus, probabilities)
    refiner, score = fit_refiner(pairs, settings, seed, monitor)
    refiner.save(out)
    Calibration.fit(pairs.split("dev"), refiner).save(out)
    return score


def fit_refiner(pairs: ScoredPairs, settings: GraphSettings, seed: int, monitor: Monitor) -> tuple[Refiner, float]:
    """Makes every choice on dev, and also returns the micro-F1 there, as evaluation will report it."""
    dev = pairs.split("dev")
    alone = DecisionRule.fit(dev.labels, dev.probabilities, dev.gold())
    without = alone.decoded_score(dev)

    def no_graph(reason: str) -> tuple[Refiner, float]:
        return Refiner(
            Choice(settings.kind, "none", f"{reason}, so the language model answers."), alone, alone
        ), without

    if settings.kind == "none":
        return no_graph("No graph was asked for")

    model, description = _fit(in_text_order(pairs), settings.resolved(), seed, monitor)
    forwards = model.refine(in_text_order(dev))
    refined = replace(dev, probabilities=turn_backward_rows(dev, forwards))
    if model.settings.kind == "relational":
        rule = DecisionRule.for_calibrated(dev.labels, forwards)
    else:
        rule = DecisionRule.fit(dev.labels, refined.probabilities, dev.gold())
    with_graph = rule.decoded_score(refined)

    evidence = (
        f"The {model.settings.kind} graph ({description}) has a dev micro-F1 of {100 * with_graph:.1f} against the "
        f"language model's {100 * without:.1f}."
    )
    if settings.kind == "auto" and with_graph < without:
        return no_graph(f"{evidence} It lost")
    verdict = "It did not lose, so it is used." if settings.kind == "auto" else "It is used because it was asked for."
    return Refiner(Choice(settings.kind, model.settings.kind, f"{evidence} {verdict}"), rule, alone, model), with_graph


def _fit(
    pairs: ScoredPairs, settings: GraphSettings, seed: int, monitor: Monitor
) -> "tuple[GraphModel | RelationalModel, str]":
    """The model, and a few words on how it was fitted. PyTorch takes seconds to import, and PyTorch Geometric more."""
    if settings.kind == "relational":
        from gdllm_core.graph.relational import RelationalModel

        relational = RelationalModel.fit(pairs.split("dev"), settings, seed, monitor)
        return relational, "fitted on dev, and scored on each document without that document's labels"
    from gdllm_core.graph.fitting import fit_model

    model, epoch = fit_model(pairs.split("train"), pairs.split("dev"), settings, seed, monitor)
    return model, f"{_describe_edges(pairs, settings)}; epoch {epoch} of {settings.epochs}"


def _describe_edges(pairs: ScoredPairs, settings: GraphSettings) -> str:
    if settings.edges == "scored":
        return "scored edges"
    long = sum(not settings.joins_all(len(document.events)) for document, _ in pairs.by_document())
    exception = f", but scored edges where a document has over {settings.long_document_events} events, as {long} did"
    return "all edges" + (exception if long else "")
