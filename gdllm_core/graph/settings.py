"""Settings of the graph stage."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from gdllm_core.section import Section


class GraphSettings(Section):
    kind: Literal["auto", "relational", "paper", "gcn", "none"] = "auto"
    evidence: Literal["soft", "hard", "none"] = "soft"

    # relational
    prior: PositiveFloat = 60.0
    paths: int = Field(32, ge=0, le=1024)

    # paper and gcn
    edges: Literal["auto", "all", "scored"] = "auto"
    long_document_events: PositiveInt = 300
    layers: PositiveInt = 2
    heads: PositiveInt = 8
    width: PositiveInt = 8
    epochs: PositiveInt = 12
    learning_rate: PositiveFloat = 3e-3
    step_pairs: PositiveInt = 512

    def resolved(self) -> "GraphSettings":
        """The same settings with each `auto` replaced by what it stands for."""
        kind, edges = ("paper", "scored") if self.kind == "auto" else (self.kind, "all")
        return self.model_copy(update={"kind": kind, "edges": edges if self.edges == "auto" else self.edges})

    def joins_all(self, events: int) -> bool:
        """Whether a document with this many events gets an edge between every two."""
        return self.edges == "all" and events <= self.long_document_events
