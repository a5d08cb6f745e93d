"""The paper's experiments: comparing systems, ablations, zero-shot baselines and the search for settings."""

DEFAULT_TRIALS = {"finetune": 8, "graph": 20}
