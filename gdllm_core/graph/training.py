"""The graph stage: train the network, fit the decision rules, and choose what answers."""

from pathlib import Path

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.refiner import Choice, Refiner
from gdllm_core.graph.scored_pairs import ScoredPairs
from gdllm_core.graph.settings import GraphSettings
from gdllm_core.monitor import Monitor


def train_graph(
    corpus: Corpus, probabilities: Path, settings: GraphSettings, seed: int, out: Path, monitor: Monitor
) -> float:
    """Fill `out` with what `Refiner.load` reads, and return its micro-F1 on dev."""
    refiner, score = fit_refiner(ScoredPairs.read(corpus, probabilities), settings, seed, monitor)
    refiner.save(out)
    return score


def fit_refiner(pairs: ScoredPairs, settings: GraphSettings, seed: int, monitor: Monitor) -> tuple[Refiner, float]:
    """Learns from the train split and makes every choice on dev. Also returns the micro-F1 on dev."""
    dev = pairs.split("dev")
    gold = dev.gold()
    alone = DecisionRule.fit(dev.labels, dev.probabilities, gold)
    without = alone.score(dev.probabilities, gold)
    if settings.kind == "none":
        choice = Choice("none", "none", "No graph was asked for, so the language model answers.")
        return Refiner(choice, alone, alone), without

    from gdllm_core.graph.fitting import fit_model  # PyTorch takes seconds to import

    model, epoch = fit_model(pairs.split("train"), dev, settings, seed, monitor)
    refined = model.score(model.graphs(dev))
    rule = DecisionRule.fit(dev.labels, refined, gold)
    with_graph = rule.score(refined, gold)

    evidence = (
        f"The {model.settings.kind} graph ({_describe_edges(pairs, model.settings)}; epoch {epoch} of "
        f"{settings.epochs}) has a dev micro-F1 of {100 * with_graph:.1f} against the language model's "
        f"{100 * without:.1f}."
    )
    if settings.kind == "auto" and with_graph < without:
        return Refiner(
            Choice("auto", "none", f"{evidence} It lost, so the language model answers."), alone, alone
        ), without
    verdict = "It did not lose, so it is used." if settings.kind == "auto" else "It is used because it was asked for."
    return Refiner(Choice(settings.kind, model.settings.kind, f"{evidence} {verdict}"), rule, alone, model), with_graph


def _describe_edges(pairs: ScoredPairs, settings: GraphSettings) -> str:
    if settings.edges == "scored":
        return "scored edges"
    long = sum(not settings.joins_all(len(document.events)) for document, _ in pairs.by_document())
    exception = f", but scored edges where a document has over {settings.long_document_events} events, as {long} did"
    return "all edges" + (exception if long else "")
