import re
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

from gdllm_cli import http_guard
from gdllm_cli.http_api import CHARACTERS, Answer, application
from gdllm_core.corpora.sample import load_sample
from tests.browser import browser_page
from tests.pipeline.harness import command, eventually, start

TEXTS = [document.text for document in load_sample().documents[:16]]
TOKEN = "sixteen-characters"


@pytest.fixture(scope="module")
def server(undisturbed, tmp_path_factory):
    """The real command, with a token."""
    log = tmp_path_factory.mktemp("serve") / "log"
    process = start(log, "serve", undisturbed.out / "model", "--port=0", GDLLM_TOKEN=TOKEN)
    try:
        eventually(lambda: "Serving" in log.read_text() or process.poll() is not None, every=0.1)
        yield re.search(r"http://127\.0\.0\.1:\d+", log.read_text())[0]
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
    assert TOKEN not in log.read_text() and "Traceback" not in log.read_text()


def test_sixteen_clients_get_the_answers_that_one_gets(server):
    with httpx.Client(base_url=server, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=300) as client:

        def ask(text):
            return client.post("/predict", json={"text": text}).raise_for_status().json()

        alone = list(map(ask, TEXTS))
        with ThreadPoolExecutor(16) as clients:
            assert list(clients.map(ask, TEXTS)) == alone
        assert client.post("/predict", json={"text": "x" * http_guard.BODY_BYTES}).status_code == 413
    assert [Answer.model_validate(answer).documents[0].text for answer in alone] == TEXTS


def test_only_the_token_opens_the_model(server):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}):
        for path in ("predict", "view"):
            assert httpx.post(f"{server}/{path}", json={"text": "x"}, headers=headers).status_code == 401
    assert httpx.get(f"{server}/health").json() == {"status": "ok"}
    assert httpx.get(f"{server}/openapi.json").json()["paths"]["/predict"]["post"]["security"]


def test_another_address_needs_a_token_before_anything_listens():
    result = command("gdllm", "serve", "no-model", "--host", "0.0.0.0", GDLLM_TOKEN="")
    assert result.returncode == 1 and "needs a token" in result.stderr


def test_a_bad_request_gets_its_cause(extractor, monkeypatch):
    client, as_json = (
        TestClient(application(extractor, None, "127.0.0.1"), "http://localhost"),
        {"Content-Type": "application/json"},
    )
    outside = {"text": "x", "events": [{"id": "e", "start": 0, "end": 9}]}
    for status, cause, request in [
        (403, "localhost", {"json": {"text": "x"}, "headers": {"Host": "elsewhere.example"}}),
        (415, "Content-Type", {"data": {"text": "x"}}),
        (413, "characters", {"json": {"text": "x" * (CHARACTERS + 1)}}),
        (413, "bytes", {"content": iter([b" " * http_guard.BODY_BYTES, b"{}"]), "headers": as_json}),
        (422, "one of text", {"json": {}}),
        (422, "JSON", {"content": "{", "headers": as_json}),
        (422, "surrogate", {"content": '{"text": "\\ud83d"}', "headers": as_json}),
        (422, "marks no word", {"json": {"documents": [outside]}}),
    ]:
        response = client.post("/predict", **request)
        assert response.status_code == status and cause in response.json()["detail"]
    assert client.post("/predict", json={"texts": ["", "."]}).json()["documents"][1]["events"] == []
    monkeypatch.setattr(http_guard, "REQUESTS", 0)
    assert client.post("/predict", json={"text": "x"}).status_code == 503


def test_a_pasted_text_is_shown_beside_its_timeline(server):
    text = f"<img src=x onerror=alert(1)></textarea> 😀 {TEXTS[0]}"
    with browser_page(server) as page:
        page.goto(server)
        page.fill("textarea", text)
        for token, shown in (("wrong", "output:has-text('token')"), (TOKEN, "article")):
            page.fill("input", token)
            page.click("button")
            page.wait_for_selector(shown)
        assert page.text_content(".text") == text and page.locator("img").count() == 0
        page.locator("mark").last.hover()
        assert page.text_content("li.pointed b") == page.locator("mark").last.text_content()
