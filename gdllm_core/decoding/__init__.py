"""Answers that never contradict each other, and reasoning about the order that relations imply."""
