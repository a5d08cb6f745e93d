"""The graph settings that a study trains over each language model."""

from itertools import product

from gdllm_core.settings import Settings

AS_RUN = "as-run"
FULL, NO_LP, NO_GD, NO_PI, RELATIONAL = "gat-2-all", "no-lp", "no-gd", "no-pi", "relational"
ABLATIONS = {FULL: "full", NO_LP: "w/o LP", NO_GD: "w/o GD", NO_PI: "w/o PI"}

NETWORKS = {"gat": "paper", "gcn": "gcn"}
LAYERS = (1, 2, 3)
EDGES = ("all", "scored")


def architecture(network: str, layers: int, edges: str) -> str:
    return f"{network}-{layers}-{edges}"


def variants(settings: Settings) -> dict[str, Settings]:
    """By name. Each keeps the graph settings that it does not vary."""
    changes: dict[str, dict[str, object]] = {
        architecture(network, layers, edges): {"kind": NETWORKS[network], "layers": layers, "edges": edges}
        for network, layers, edges in product(NETWORKS, LAYERS, EDGES)
    }
    changes |= {
        NO_LP: changes[FULL] | {"evidence": "none"},
        NO_GD: {"kind": "none"},
        NO_PI: changes[FULL] | {"evidence": "hard"},
        RELATIONAL: {"kind": "relational"},
    }
    return {
        name: settings.model_copy(update={"graph": settings.graph.model_copy(update={"evidence": "soft"} | change)})
        for name, change in changes.items()
    }
