"""Asking a hosted model through an OpenAI-compatible endpoint, and never paying twice for one answer."""

import hashlib
import json
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import closing
from itertools import islice
from pathlib import Path

import httpx
import numpy as np
import pyarrow.parquet as pq
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from gdllm_core.corpora.corpus import Corpus
from gdllm_core.errors import GdllmError, InputError
from gdllm_core.home import home
from gdllm_core.labels import LabelSet
from gdllm_core.monitor import Monitor
from gdllm_core.pair_table import Probabilities, build_table
from gdllm_core.zero_shot.prompts import prompts
from gdllm_core.zero_shot.settings import KEY_VARIABLE, Endpoint

AT_ONCE = 8
ATTEMPTS = 6
TIMEOUT_SECONDS = 120
LONGEST_WAIT = 60
BACK_OFF = wait_exponential_jitter(max=LONGEST_WAIT)


def ask_endpoint(corpus: Corpus, endpoint: Endpoint, out: Path, monitor: Monitor, resume: Path | None = None) -> None:
    """Write the pair table of the test split to the file `out`. `resume` is a file from `monitor.checkpoint`."""
    test, labels = corpus.split("test"), corpus.labels
    replies = ask(list(prompts(test, labels)), endpoint, monitor, resume)
    pq.write_table(build_table(test, labels, parse_replies(replies, labels)), out)


def ask(texts: Sequence[str], endpoint: Endpoint, monitor: Monitor, resume: Path | None = None) -> list[str]:
    """The reply to each prompt. Each is cached as it arrives, under a hash of the address, model and prompt.

    A container's cache goes with it, so a failure also leaves the replies so far as a checkpoint.
    """
    keys = [hashlib.sha256(json.dumps([endpoint.url, endpoint.model, text]).encode()).hexdigest() for text in texts]
    with closing(_open_cache(home() / "replies.db")) as cache:
        found = (cache.execute("SELECT key, reply FROM replies WHERE key = ?", [key]).fetchone() for key in keys)
        replies: dict[str, str] = dict(filter(None, found)) | (json.loads(resume.read_bytes()) if resume else {})
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in replies}
        try:
            for done, (key, reply) in enumerate(_requests(missing, endpoint), 1):
                replies[key] = reply
                cache.execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", [key, reply])
                monitor.progress(f"Asking {endpoint.model}", done, len(missing))
        except GdllmError:
            with tempfile.TemporaryDirectory() as folder:
                (file := Path(folder, "replies.json")).write_text(json.dumps(replies))
                monitor.checkpoint(file)
            raise
    return [replies[key] for key in keys]


def parse_replies(replies: Sequence[str], labels: LabelSet) -> Probabilities:
    """All the probability goes to the one label that a reply names. Naming none or several leaves the row zero."""
    order = sorted(range(len(labels)), key=lambda i: -len(labels.names[i]))
    spellings = (r"[\s_-]".join(map(re.escape, re.split(r"[\s_-]", labels.names[i]))) for i in order)
    pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(f'({spelling})' for spelling in spellings)})(?![^\W_])", re.I)
    probabilities = np.zeros((len(replies), len(labels)), dtype=np.float32)
    for row, reply in zip(probabilities, replies, strict=True):
        answer = reply.rpartition("</think>")[2]
        if len(named := {order[match.lastindex - 1] for match in pattern.finditer(answer) if match.lastindex}) == 1:
            row[named.pop()] = 1
    return probabilities


def _open_cache(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(path, timeout=60, isolation_level=None)
    cache.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
    return cache


def _requests(texts: Mapping[str, str], endpoint: Endpoint) -> Iterator[tuple[str, str]]:
    """Each key with its reply. After a failure nothing more is sent, and the replies under way are still yielded."""
    secret = os.environ.get(KEY_VARIABLE, "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that a key cannot have.")
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    waiting, failure = iter(texts.items()), None
    with httpx.Client(headers=headers, timeout=TIMEOUT_SECONDS) as client, ThreadPoolExecutor(AT_ONCE) as threads:
        sent: dict[Future[str], str] = {}
        while True:
            for key, text in islice(waiting, 0 if failure else AT_ONCE - len(sent)):
                sent[threads.submit(_request, client, endpoint, text)] = key
            if not sent:
                break
            future = next(as_completed(sent))
            key, failure = sent.pop(future), failure or future.exception()
            if not future.exception():
                yield key, future.result()
    if failure:
        raise failure


def _request(client: httpx.Client, endpoint: Endpoint, prompt: str) -> str:
    url = endpoint.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    body = {"model": endpoint.model, "messages": [{"role": "user", "content": prompt}], "temperature": 0}
    retrying = Retrying(
        retry=retry_if_exception(_may_pass), stop=stop_after_attempt(ATTEMPTS), wait=_wait, reraise=True
    )
    try:
        response = retrying(lambda: client.post(url, json=body).raise_for_status())
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        if isinstance(error, httpx.HTTPStatusError):
            cause = f"{error.response.status_code} {error.response.text[:300]}"
        if _may_pass(error):
            raise GdllmError(f"{url} failed {ATTEMPTS} times: {cause}. Replies so far are kept.") from None
        raise InputError(f"{url} refused: {cause}. Check the address, the model and {KEY_VARIABLE}.") from None
    try:
        return str(response.json()["choices"][0]["message"].get("content") or "")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{url} does not answer as a chat completions endpoint does. Check the address.") from None


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code in (408, 409, 429) or error.response.is_server_error
    return isinstance(error, httpx.TransportError)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.response.headers.get("Retry-After", "") if isinstance(error, httpx.HTTPStatusError) else ""
    return min(int(asked), LONGEST_WAIT) if asked.isdecimal() else BACK_OFF(state)
