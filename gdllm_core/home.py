"""Where local state lives."""

import os
from pathlib import Path


def home() -> Path:
    """The folder named by GDLLM_HOME, or ~/.gdllm."""
    return Path(os.environ.get("GDLLM_HOME") or "~/.gdllm").expanduser().resolve()
