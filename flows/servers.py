"""Whether the servers that the environment names are there."""

import os
import socket
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from gdllm_core.errors import GdllmError


def listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=5).close()
    except OSError:
        return False
    return True


def require_servers() -> None:
    require_server("MLFLOW_TRACKING_URI")
    require_server("PREFECT_API_URL")


def require_server(variable: str) -> None:
    """Fails at once on a wrong address, where the client would keep retrying it for minutes."""
    url = urlsplit(os.environ.get(variable, ""))
    if url.scheme not in ("http", "https"):
        return
    try:
        host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    except ValueError as error:
        raise GdllmError(f"{variable} is not a valid address.") from error
    behind_proxy = url.scheme in getproxies() and not proxy_bypass(host)
    if not behind_proxy and not listening(host, port):
        raise GdllmError(f"{variable} names {host}:{port}, where nothing answers. Start that server, or unset it.")
