"""gdllm serve"""

import os
import socket
from ipaddress import ip_address
from typing import Annotated

from typer import Option

from gdllm_cli import options

TOKEN = "GDLLM_TOKEN"
SHORTEST_TOKEN = 16


def serve(
    model: options.TrainedModel,
    host: Annotated[str, Option(metavar="ADDRESS", help=f"Any but a loopback address needs {TOKEN}.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8000,
    config: options.Config = None,
    assignments: options.Assignments = None,
) -> None:
    """Offer a model as a JSON API and as a page to paste texts into."""
    from gdllm_cli.terminal import say
    from gdllm_core.errors import InputError

    settings, token = options.settings_from(None, config, assignments), os.environ.get(TOKEN) or None
    try:
        family, *_, address = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)[0]
    except OSError as error:
        raise InputError(f"'{host}' is not an address of this machine: {error.strerror}.") from error
    if not ip_address(address[0]).is_loopback and len(token or "") < SHORTEST_TOKEN:
        raise InputError(
            f"Other machines can reach {address[0]}, so it needs a token of at least {SHORTEST_TOKEN} characters. "
            f"Set one first, as with: export {TOKEN}=$(openssl rand -hex 16)"
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error

    import uvicorn

    from gdllm_cli.http_api import application
    from gdllm_core.extractor import Extractor

    with listener, options.open_model(model, settings) as trained:
        app = application(Extractor(trained.loaded()), token, host)
        shown = f"[{address[0]}]" if family == socket.AF_INET6 else address[0]
        say(f"Serving on http://{shown}:{listener.getsockname()[1]} (the API is at /openapi.json). Ctrl-C ends it.")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)).run([listener])
