"""The usual ways to write a label."""

import re
import unicodedata

from gdllm_core.labels import KNOWN, VAGUE

# TB-Dense's, and MATRES's in the same style.
CODES = {
    "B": "BEFORE",
    "A": "AFTER",
    "I": "INCLUDES",
    "II": "IS_INCLUDED",
    "S": "SIMULTANEOUS",
    "E": "EQUAL",
    "V": VAGUE,
}

_VARIANTS = {
    "BEFORE": "IS_BEFORE <",
    "AFTER": "IS_AFTER >",
    "INCLUDES": "INCLUDE",
    "IS_INCLUDED": "INCLUDED INCLUDED_IN IS_INCLUDED_IN INCLUDED_BY",
    "SIMULTANEOUS": "SIMUL SIMULTANEOUSLY SIMULTANEOUS_WITH",
    "EQUAL": "EQUALS =",
    "IBEFORE": "IMMEDIATELY_BEFORE",
    "IAFTER": "IMMEDIATELY_AFTER",
    "CONTAINED_BY": "CONTAINED CONTAINED_IN IS_CONTAINED",
    VAGUE: "NONE NO_RELATION NO_REL UNKNOWN UNCERTAIN",
}


def capitals(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).upper().split())


def bare(label: str) -> str:
    """Equal for is-included, Is Included and IS_INCLUDED."""
    return re.sub(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])", "", capitals(label))


_USUAL = {bare(variant): name for name in KNOWN for variant in (name, *_VARIANTS.get(name, "").split())}


def known_label(label: str) -> str | None:
    return _USUAL.get(bare(label))
