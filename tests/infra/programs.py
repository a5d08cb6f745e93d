"""The programs that `make test-slow` installs."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".venv" / "tools"


def run(*command, environment=None, check=True, **options):
    """Runs a command to its end, with the tools first on the path and nothing else of this shell's environment."""
    environment = {"PATH": f"{TOOLS / 'bin'}:{os.environ['PATH']}", **(environment or {})}
    result = subprocess.run([*map(str, command)], env=environment, capture_output=True, text=True, **options)
    assert not (check and result.returncode), f"{command}\n{result.stdout}{result.stderr}"
    return result
