"""Timelines from probabilities that a test chooses."""

import re

import numpy as np

from gdllm_core.documents import Document, Event
from gdllm_core.events.candidates import Candidates, with_pairs
from gdllm_core.graph.decision import DecisionRule
from gdllm_core.graph.refiner import Choice, Refiner
from gdllm_core.labels import LabelSet
from gdllm_core.timelines.building import build_timeline
from gdllm_core.timelines.calibration import Calibration

DENSE = LabelSet.of(["BEFORE", "AFTER", "INCLUDES", "IS_INCLUDED", "SIMULTANEOUS", "VAGUE"])
STARTS = LabelSet.of(["BEFORE", "AFTER", "EQUAL", "VAGUE"])
MARKUP = "</script><img/src=x/onerror=alert(1)> =SUM(A1) 😀{{7*7}} go\x1b[2Jne\x0c\r\n left\u2028&amp;"


def refiner(labels):
    return Refiner(Choice("none", "none", ""), DecisionRule(labels), DecisionRule(labels))


def document_of(text, pairs, name="d"):
    """Every run of characters between spaces is an event."""
    events = tuple(Event(f"e{i}", *word.span()) for i, word in enumerate(re.finditer(r"\S+", text)))
    return with_pairs(Document(name, text, events), np.array(list(pairs)))


def timeline_of(text, answers, labels=STARTS, name="d", **more):
    """`answers` gives pairs of positions a label, which gets a probability of 0.7."""
    probabilities = np.full((len(answers), len(labels)), 0.3 / (len(labels) - 1), dtype=np.float32)
    probabilities[range(len(answers)), [labels.names.index(label) for label in answers.values()]] = 0.7
    candidates = Candidates(document_of(text, answers, name), probabilities, **more)
    return build_timeline(candidates, refiner(labels), Calibration())


def with_markup(name="<b>=id"):
    return timeline_of(MARKUP, {(0, 1): "BEFORE", (1, 2): "BEFORE", (1, 3): "EQUAL", (0, 4): "AFTER"}, name=name)
