"""Settings of the graph stage."""

from typing import Literal

from gdllm_core.section import Section


class GraphSettings(Section):
    kind: Literal["auto", "paper", "gcn", "none"] = "auto"
    edges: Literal["auto", "all", "scored"] = "auto"
