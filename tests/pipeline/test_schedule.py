from datetime import timedelta

import pytest

from gdllm_core.errors import InputError
from gdllm_flows.schedule import parse_schedule


def test_a_cron_expression_with_parameters():
    schedule = parse_schedule("0 2 * * 1-5 preset=qwen 'corpus=my notes.jsonl' force=true timezone=Europe/Paris")
    assert (schedule.cron, schedule.timezone) == ("0 2 * * 1-5", "Europe/Paris")
    assert schedule.parameters == {"preset": "qwen", "overrides": {"corpus": "my notes.jsonl"}, "force": True}


def test_an_interval():
    assert parse_schedule("6h").interval == timedelta(hours=6)


@pytest.mark.parametrize(
    "text", ["nightly", "0 25 * * *", "0h", "seed=1", "6h timezone=Mars", "6h force=maybe", "6h '"]
)
def test_a_bad_schedule_shows_an_example(text):
    with pytest.raises(InputError, match="6h preset=qwen"):
        parse_schedule(text)


def test_its_settings_are_checked_at_once():
    with pytest.raises(InputError, match=r"Did you mean 'finetune\.epochs'"):
        parse_schedule("6h epochs=2")
