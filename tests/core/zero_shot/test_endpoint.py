import shutil
from collections import Counter

import pytest

from gdllm_core.errors import GdllmError, InputError
from gdllm_core.labels import LabelSet
from gdllm_core.monitor import Monitor
from gdllm_core.zero_shot.endpoint import AT_ONCE, ATTEMPTS, ask, parse_replies
from gdllm_core.zero_shot.settings import KEY_VARIABLE, Endpoint, ZeroShotModels
from tests.endpoint import endpoint

PROMPTS = [f"question {i}" for i in range(30)]
REPLIES = [prompt.upper() for prompt in PROMPTS]


def test_busy_replies_are_retried_and_no_answer_is_asked_for_twice(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "sk-mine\n")
    tries = Counter()

    def answer(prompt):
        tries[prompt] += 1
        return {1: 429, 2: 503}.get(tries[prompt], prompt.upper())

    with endpoint(answer) as server:
        for _ in range(2):
            assert ask(PROMPTS * 2, Endpoint(server.url + "/", "m"), Monitor()) == REPLIES * 2
        assert tries == dict.fromkeys(PROMPTS, 3)
        assert {(r.path, r.headers["Authorization"]) for r in server.requests} == {
            ("/v1/chat/completions", "Bearer sk-mine")
        }
        ask(PROMPTS[:1], Endpoint(server.url + "/", "another"), Monitor())
        assert server.requests[-1].model == "another"


def test_an_outage_loses_no_reply_even_on_another_machine(monkeypatch, tmp_path):
    class Keeper(Monitor):
        def checkpoint(self, file):
            shutil.copy(file, tmp_path / "checkpoint")

    down = {PROMPTS[12]}
    with endpoint(lambda prompt: 500 if prompt in down else prompt.upper()) as server:
        with pytest.raises(GdllmError, match=f"failed {ATTEMPTS} times: 500"):
            ask(PROMPTS, Endpoint(server.url, "m"), Keeper())
        down.clear()
        monkeypatch.setenv("GDLLM_HOME", str(tmp_path / "elsewhere"))
        assert ask(PROMPTS, Endpoint(server.url, "m"), Monitor(), tmp_path / "checkpoint") == REPLIES
        assert len(server.requests) == len(PROMPTS) + ATTEMPTS


@pytest.mark.parametrize(("reply", "message"), [(401, "refused: 401"), ({"hello": 1}, "does not answer as a chat")])
def test_a_refusal_stops_at_once_and_another_providers_key_is_not_sent(reply, message, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-other")
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with endpoint(lambda _: reply) as server, pytest.raises(InputError, match=message):
        ask(PROMPTS, Endpoint(server.url, "m"), Monitor())
    assert len(server.requests) == AT_ONCE
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("BEFORE", "BEFORE"),
        ("The relation is **after**. So: AFTER", "AFTER"),
        ("EV1 is included in EV2", "IS_INCLUDED"),
        ("_BEFORE-OVERLAP_", "BEFORE_OVERLAP"),
        ("<think>before or after?</think>\nVague.", "VAGUE"),
        ("BEFORE or AFTER", None),
        ("Beforehand, afterwards", None),
        ("", None),
    ],
)
def test_a_reply_counts_only_if_it_names_one_label(reply, label):
    labels = LabelSet(("BEFORE", "AFTER", "INCLUDES", "IS_INCLUDED", "VAGUE", "BEFORE_OVERLAP"))
    assert parse_replies([reply], labels).tolist() == [[name == label for name in labels.names]]


@pytest.mark.parametrize(
    ("url", "model"),
    [("http://127.0.0.1/v1", None), (None, "m"), ("127.0.0.1", "m"), ("http://me:hunter2@127.0.0.1", "m")],
)
def test_a_bad_endpoint_is_refused_without_being_repeated(url, model):
    with pytest.raises(InputError, match="endpoint") as refusal:
        ZeroShotModels.parse(None, url, model)
    assert "hunter2" not in str(refusal.value)
