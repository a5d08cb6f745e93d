"""GDLLM's library: documents and corpora, language models, graphs, evaluation and timelines."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gdllm_core.documents import Document, Event, Relation
    from gdllm_core.extractor import Extractor
    from gdllm_core.timelines.timeline import Link, Timeline

__all__ = ["Document", "Event", "Extractor", "Link", "Relation", "Timeline"]


def __getattr__(name: str) -> object:
    """Imports on first use, so that a command which needs none of these starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'gdllm_core' has no attribute '{name}'")
    module = {"Extractor": "extractor", "Link": "timelines.timeline", "Timeline": "timelines.timeline"}
    return getattr(import_module(f"gdllm_core.{module.get(name, 'documents')}"), name)
