"""Failures of the machine and its servers, as messages that say what to do and hold no secret."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from gdllm_core.errors import GdllmError, InputError
from gdllm_core.home import home

URL_SECRET = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=[?&])[\w-]*(?:token|key|sig|secret|password)[\w-]*=[^&\s]+", re.I)
SECRET_VARIABLE = re.compile(r"(TOKEN|PASSWORD|SECRET|_KEY|AUTH_STRING)$")

# Python, SQLite, Arrow and safetensors each raise their own type for this, and only the wording is common.
NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded|File too large|database or disk is full")


def redact(text: str) -> str:
    """The text without the credentials in its URLs, nor those in this process's environment."""
    for name, value in os.environ.items():
        if SECRET_VARIABLE.search(name) and len(value) >= 8:
            text = text.replace(value, "***")
    return URL_SECRET.sub("***", text)


@contextmanager
def explained() -> Iterator[None]:
    """Raises whatever is not a bug as a GdllmError, cut off from a cause that may quote a secret."""
    try:
        yield
    except Exception as error:
        message = redact(str(error))
        if no_room := NO_ROOM.search(message):
            raise GdllmError(
                f"The disk is full ({no_room[0]}). Free some space in {home()}, the temporary folder, the output "
                "folder or MLflow's artifact store, then run again: finished stages and checkpoints are kept."
            ) from None
        if isinstance(error, GdllmError):
            raise (InputError if isinstance(error, InputError) else GdllmError)(message) from None
        # By name, since importing these libraries would slow every command down.
        libraries = {kind.__module__.partition(".")[0] for kind in type(error).__mro__}
        if "mlflow" in libraries:
            advice = " Add this address to the server's --allowed-hosts." if "Invalid Host header" in message else ""
            raise GdllmError(f"MLflow failed: {message}{advice}") from None
        if isinstance(error, OSError) or libraries & {"httpx", "httpx2"}:
            raise GdllmError(message) from None
        raise
