"""The work pools."""

from enum import StrEnum


class Pool(StrEnum):
    # Parents have a pool of their own: on a limited pool they would hold the slots that their stages wait for.
    ORCHESTRATOR = "gdllm-orchestrator"
    CPU = "gdllm-cpu"
    GPU = "gdllm-gpu"
