from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import mlflow.artifacts

from gdllm_tasks.artifacts import digest_of
from gdllm_tasks.registry import CHAMPION, Candidate, register_model
from gdllm_tasks.runs import open_run


def enter(store, score, dev="same", corpus="news"):
    with open_run(store, "row", {}) as row:
        register_model(row, corpus, Candidate(f"{dev}-{score}", dev, score))


def champion(store, name="gdllm-news"):
    return float(store.client.get_model_version_by_alias(name, CHAMPION).tags["dev_micro_f1"])


def test_only_a_better_score_on_the_same_dev_data_takes_the_alias(store):
    for score, dev, expected in [(0.5, "same", 0.5), (0.4, "same", 0.5), (0.9, "easier", 0.5), (0.6, "same", 0.6)]:
        enter(store, score, dev)
        assert champion(store) == expected
    assert len(store.client.search_model_versions()) == 4


def test_runs_that_finish_together_settle_on_the_best(store):
    enter(store, 0.1)
    together = Barrier(4)

    def finish(score):
        with open_run(store, "row", {}) as row:
            together.wait()
            register_model(row, "news", Candidate(str(score), "same", score))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(finish, [0.3, 0.8, 0.5, 0.2]))
    assert champion(store) == 0.8


def test_a_corpus_name_is_never_read_as_a_query(store):
    enter(store, 0.5, corpus="it's a:b")
    assert champion(store, "gdllm-it-s-a-b") == 0.5


def test_the_champion_is_the_model_folder_and_a_repeat_adds_no_version(run, store, tmp_path):
    run(out=tmp_path / "out")
    run()

    [version] = store.client.search_model_versions()
    assert str(store.client.get_model_version_by_alias("gdllm-sample", CHAMPION).version) == str(version.version)
    fetched = mlflow.artifacts.download_artifacts(version.source, dst_path=str(tmp_path / "fetched"))
    for part in (tmp_path / "out" / "model").iterdir():
        assert digest_of(tmp_path / fetched / part.name) == digest_of(part)


def test_a_model_that_finds_events_wins_a_tie_with_one_that_does_not(store):
    enter(store, 0.5)
    store.client.delete_model_version_tag("gdllm-news", "1", "finds_events")
    with open_run(store, "row", {}) as row:
        register_model(row, "news", Candidate("trained again", "same", 0.5))
    assert int(store.client.get_model_version_by_alias("gdllm-news", CHAMPION).version) == 2
