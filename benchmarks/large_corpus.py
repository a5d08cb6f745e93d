"""Time and memory to preprocess a generated corpus of MAVEN-ERE's size.

python -m benchmarks.large_corpus [--documents N] [--time-links N]
"""

import argparse
import json
import random
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

DOCUMENTS, PAIRS = 4_500, 1_200_000
SENTENCES, SENTENCE_TOKENS, EVENTS, TIMES = 12, 24, 26, 6
LABELS = {"BEFORE": 857, "CONTAINS": 125, "OVERLAP": 8, "SIMULTANEOUS": 8, "BEGINS-ON": 1, "ENDS-ON": 1}


def generate(path: Path, documents: int, pairs: int, time_links: int) -> None:
    """`pairs` between events and `time_links` to times, in all."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyzé", k=chance.randint(2, 9))) for _ in range(20_000)]
    with path.open("w", encoding="utf-8") as file:
        for number in range(documents):
            shares = ((total + number) // documents for total in (pairs, time_links))
            file.write(json.dumps(_document(chance, words, *shares)) + "\n")


def _document(chance: random.Random, words: list[str], pairs: int, time_links: int) -> dict[str, Any]:
    def name(prefix: str = "") -> str:
        return f"{prefix}{chance.getrandbits(128):032x}"

    tokens = [[*chance.choices(words, k=SENTENCE_TOKENS), "."] for _ in range(SENTENCES)]
    events = {}
    for position in chance.sample(range(SENTENCES * SENTENCE_TOKENS), EVENTS):
        sentence, token = divmod(position, SENTENCE_TOKENS)
        word = tokens[sentence][token]
        events[name("EVENT_")] = {"id": name(), "trigger_word": word, "sent_id": sentence, "offset": [token, token + 1]}
    times = [name("TIME_") for _ in range(TIMES)]
    links = chance.sample(list(combinations(events, 2)), pairs)
    links += chance.sample([(event, moment) for event in events for moment in times], time_links)
    relations: dict[str, list[tuple[str, str]]] = {label: [] for label in LABELS}
    for link, label in zip(links, chance.choices(list(LABELS), list(LABELS.values()), k=len(links)), strict=True):
        relations[label].append(link)
    return {
        "id": name(),
        "tokens": tokens,
        "sentences": [" ".join(sentence) for sentence in tokens],
        "events": [{"id": chain, "type": "Process", "mention": [mention]} for chain, mention in events.items()],
        "TIMEX": [{"id": moment} for moment in times],
        "temporal_relations": relations,
    }


def preprocess(corpus: Path, out: Path) -> str:
    """The stage itself, from its key to its outputs, without the upload to MLflow."""
    from gdllm_core.settings import Settings
    from gdllm_core.storage import read_json
    from gdllm_tasks.preprocess import Preprocess
    from gdllm_tasks.stage import Job

    started = time.process_time()
    unused: Any = None
    stage = Preprocess(Job.model_construct(settings=Settings(corpus=str(corpus)), inputs={}))  # type: ignore[call-arg]
    stage.key()
    stage.run({}, out, unused)
    splits = read_json(out / "corpus.json")["splits"].values()
    documents, pairs = (sum(split[name] for split in splits) for name in ("documents", "pairs"))
    return f"preprocess {documents:,} documents, {pairs:,} pairs: {_cost(started)}"


def read_back(out: Path) -> str:
    from gdllm_core.corpora.dataset import read_dataset

    started = time.process_time()
    read_dataset(out / "dataset")
    return f"read the dataset, as each later stage does: {_cost(started)}"


def _cost(started: float) -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return f"{time.process_time() - started:.1f} CPU seconds, {peak:.2f} GB at the peak"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=DOCUMENTS)
    parser.add_argument(
        "--time-links", type=int, default=0, help="links to times, which are skipped, on top of the pairs"
    )
    options = parser.parse_args()
    # A fresh process for each step, so that each peak is its own.
    with TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        corpus, out = Path(scratch, "maven.jsonl"), Path(scratch, "out")
        generate(corpus, options.documents, PAIRS * options.documents // DOCUMENTS, options.time_links)
        print(f"generated {corpus.stat().st_size / 1e6:.0f} MB")
        print(fresh.submit(preprocess, corpus, out).result())
        print(fresh.submit(read_back, out).result())


if __name__ == "__main__":
    main()
