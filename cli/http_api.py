"""The JSON API and the page of `gdllm serve`."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any, Self, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field, model_validator

from gdllm_cli.http_guard import Guard
from gdllm_core.errors import InputError
from gdllm_core.extractor import Extractor
from gdllm_core.timelines.given import Text
from gdllm_core.timelines.timeline import Link, Timelines
from gdllm_core.timelines.view import article, page

CHARACTERS, DOCUMENTS = 100_000, 100

Result = TypeVar("Result")


class Texts(BaseModel):
    """Give one of the three."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": "She paid, then left."}]})

    text: str | None = None
    texts: list[str] | None = None
    documents: list[Text] | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if sum(field is not None for field in (self.text, self.texts, self.documents)) != 1:
            raise ValueError("give one of text, texts and documents")
        return self

    def within_limits(self) -> list[Text]:
        given = self.documents or [
            Text(text=text) for text in (self.texts or ([] if self.text is None else [self.text]))
        ]
        if len(given) > DOCUMENTS or sum(len(document.text) for document in given) > CHARACTERS:
            limits = f"{DOCUMENTS} texts and {CHARACTERS:,} characters"
            raise HTTPException(413, f"A request may have {limits}. Send less, or use `gdllm predict`.")
        return given


class FoundEvent(BaseModel):
    id: str
    start: int = Field(description="In characters (Unicode code points) from the start of the text.")
    end: int = Field(description="Exclusive.")
    text: str
    type: str | None = None


class FoundTimeline(BaseModel):
    id: str
    text: str
    events: list[FoundEvent]
    relations: list[Link]
    threads: list[list[str]] = Field(description="Each set of linked events, in an order that every link allows.")


class Answer(BaseModel):
    documents: list[FoundTimeline]


def application(extractor: Extractor, token: str | None, host: str) -> FastAPI:
    # FastAPI's own documentation pages load scripts from other sites.
    app = FastAPI(title="GDLLM", version=version("gdllm"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, host=host)
    described = [Depends(HTTPBearer(auto_error=False))] if token else []  # for OpenAPI: the guard checks it
    # Each request is read alone, so its answer never depends on who else is asking.
    worker = ThreadPoolExecutor(1)
    home = "".join(page([], form=True, needs_token=bool(token)))

    async def answer(texts: Texts, present: Callable[[Timelines], Result]) -> Result:
        given = texts.within_limits()
        return await asyncio.wrap_future(worker.submit(lambda: present(extractor.predict(given))))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers at once, also while the model is busy."""
        return {"status": "ok"}

    @app.post("/predict", response_model=Answer, dependencies=described)
    async def predict(texts: Texts) -> Any:
        """One timeline for each text, as `gdllm predict` writes them to JSON Lines."""
        return await answer(texts, lambda found: JSONResponse({"documents": [each.to_dict() for each in found]}))

    @app.get("/", include_in_schema=False)
    async def form() -> HTMLResponse:
        return HTMLResponse(home, headers={"X-Frame-Options": "DENY"})

    @app.post("/view", include_in_schema=False)
    async def view(texts: Texts) -> HTMLResponse:
        return await answer(texts, lambda found: HTMLResponse("".join(map(article, found))))

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> JSONResponse:
        return _unprocessable(str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return _unprocessable(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}")

    return app


def _unprocessable(detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)
