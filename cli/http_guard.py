"""What a request must pass before its body is parsed."""

from contextlib import suppress
from ipaddress import ip_address
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BODY_BYTES = 2_000_000
REQUESTS = 64  # under way or waiting


class Guard:
    """Only POST reaches the model. The page, the health check and the API's description are open."""

    def __init__(self, app: ASGIApp, token: str | None, host: str) -> None:
        self._app, self._token, self._host = app, token, host
        self._requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        posted, size = scope["method"] == "POST", 0
        if refusal := self._refusal(Headers(scope=scope), posted):
            return await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send
            )

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > BODY_BYTES:
                raise _too_large()
            return message

        self._requests += posted
        try:
            await self._app(scope, receive_within_limit, send)
        finally:
            self._requests -= posted

    def _refusal(self, headers: Headers, posted: bool) -> HTTPException | None:
        # A web page elsewhere could point its own name at this machine, or post a form to it.
        if not self._token and not self._is_local(headers.get("host", "")):
            return HTTPException(403, "Without GDLLM_TOKEN, this server answers only to localhost or its own address.")
        if not posted:
            return None
        scheme, _, offered = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if self._token and not (scheme.lower() == b"bearer" and compare_digest(offered, self._token.encode())):
            return HTTPException(401, "The token is missing or wrong.", {"WWW-Authenticate": "Bearer"})
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            return HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
        if int(headers.get("content-length", 0)) > BODY_BYTES:
            return _too_large()
        if self._requests >= REQUESTS:
            return HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "5"})
        return None

    def _is_local(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in ("localhost", self._host.lower()) or ip_address(name).is_loopback
        return False


def _too_large() -> HTTPException:
    return HTTPException(413, f"A request may have {BODY_BYTES:,} bytes. Send less, or use `gdllm predict`.")
