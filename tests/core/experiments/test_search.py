import math
import tomllib

from hypothesis import given
from hypothesis import strategies as st

from gdllm_core.experiments.search import Trial, as_config, best, finetune_space, propose
from gdllm_core.settings import resolve_settings

START = resolve_settings(None)
RATE = "finetune.learning_rate"


def test_the_search_starts_from_the_settings_and_closes_in_on_the_peak():
    space = finetune_space(START, {"finetune.rank", "finetune.step_pairs", "finetune.window_tokens"})
    history = []
    for _ in range(9):
        [values] = propose(space, START, history, 1)
        history.append(Trial(values, 0.6 - 0.1 * math.log(values[RATE] / 2e-4) ** 2))
    assert history[0].values == {RATE: START.finetune.learning_rate}
    assert 1.8e-4 < best(history).values[RATE] < 2.2e-4
    assert propose(space, START, history[:7], 1) == [history[7].values]


def test_a_failed_trial_is_never_the_best_and_parallel_trials_differ():
    space = finetune_space(START, ())
    [first] = propose(space, START, [], 3)
    history = [Trial(first, 0.0)]
    history += [Trial(values, None) for values in propose(space, START, history, 3)]
    assert best(history) is history[0]
    assert len({trial.values[RATE] for trial in history}) == 4


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x7f"), min_size=1))
def test_a_config_reads_back_as_it_was(text):
    values = {"corpus": text, "finetune": {"learning_rate": 1e-05, "rank": 8}, "labels": {"rename": {text: "A"}}}
    assert tomllib.loads(as_config(values | {"revision": None}, "two\nlines")) == values
