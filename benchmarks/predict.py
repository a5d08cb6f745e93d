"""From raw text to timelines, through Python, the command and HTTP, beside the bare encoder.

python -m benchmarks.predict out/model --corpus matres

The texts are the corpus's, cut to length and repeated as needed.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import httpx

from benchmarks.stages import gdllm
from gdllm_core.corpora.catalog import load_corpus

ARTICLE = 500  # words
CLIENTS = 16


def texts(corpus: str, words: int, count: int) -> list[str]:
    documents = reversed(load_corpus(corpus).documents)
    stream = cycle([word for document in documents for word in re.findall(r"\S+\s*", document.text)])
    return ["".join(islice(stream, words)) for _ in range(count)]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_python(model: str, corpus: str) -> Iterator[str]:
    """The bare encoder is Transformers' own, on the same windows, sorted by length into padded batches."""
    import torch
    from transformers import AutoModel

    from benchmarks.job import matmul_rate
    from gdllm_core import Extractor
    from gdllm_core.events.sweep import Sweep

    extractor = Extractor.load(model)
    scorer, tagger, articles = extractor.model.scorer, extractor.model.tagger, texts(corpus, ARTICLE, 24)
    assert tagger, "This model finds no events."
    backbone = scorer.blueprint.backbone
    bare = AutoModel.from_pretrained(backbone.name, revision=backbone.revision, dtype=scorer.network.dtype)
    bare.to(scorer.device)

    def encode(sweeps: list[Sweep]) -> None:
        windows = (scorer.encoder.unpaired(s.tokens.ids[a:b]).tokens for s in sweeps for a, b in s.windows)
        ordered = sorted(map(torch.from_numpy, windows), key=len)
        for first in range(0, len(ordered), 6):
            ids = torch.nn.utils.rnn.pad_sequence(ordered[first : first + 6], True, -1).to(scorer.device)
            with torch.inference_mode():
                bare(input_ids=ids.clamp(min=0), attention_mask=ids >= 0).last_hidden_state.cpu()

    one = sorted(seconds(partial(extractor.predict, article)) for article in articles[:5])[2]
    yield f"Python, a {ARTICLE}-word article: {one:.2f} s"
    ours = theirs = 0.0
    for part in (articles[:12], articles[12:]):  # In turn, since a machine's speed drifts.
        theirs += seconds(partial(encode, [Sweep.of(text, scorer, tagger.reach) for text in part]))
        ours += seconds(partial(extractor.predict, part))
    words = ARTICLE * len(articles)
    yield f"Python, in bulk: {words / ours:.0f} words/s, {theirs / ours:.0%} of the bare encoder's rate"
    yield f"Matrix products: {matmul_rate(scorer.network.dtype) / 1e9:.0f} GFLOP/s"


def from_the_command(model: str, corpus: str, sizes: list[tuple[int, int]]) -> Iterator[str]:
    for files, words in sizes:
        with tempfile.TemporaryDirectory() as name:
            (folder := Path(name, "texts")).mkdir()
            for i, text in enumerate(texts(corpus, words, files)):
                (folder / f"{i}.txt").write_text(text, "utf-8")
            taken, peak = gdllm(Path(name), "predict", model, str(folder), f"--out={name}/out.jsonl")
        yield f"Command, {files:,} files of {words:,} words: {taken:.1f} s, {peak:.2f} GB"


def over_http(model: str, corpus: str) -> Iterator[str]:
    command = [str(Path(sys.executable).with_name("gdllm")), "serve", model, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            client = httpx.Client(base_url=server.stdout.readline().split()[2], timeout=None)

            def ask(text: str) -> bytes:
                return client.post("/predict", json={"text": text}).raise_for_status().content

            articles = texts(corpus, ARTICLE, CLIENTS)
            alone: list[bytes] = []
            together: list[bytes] = []
            in_turn = seconds(lambda: alone.extend(map(ask, articles)))
            with ThreadPoolExecutor(CLIENTS) as clients:
                at_once = seconds(lambda: together.extend(clients.map(ask, articles)))
        finally:
            server.terminate()
    yield f"HTTP, a {ARTICLE}-word article: {in_turn / CLIENTS:.2f} s"
    yield f"HTTP, {CLIENTS} clients at once: {at_once:.1f} s, {'the same' if alone == together else 'OTHER'} answers"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--corpus", default="matres")
    parser.add_argument("--large", action="store_true", help="instead: 100,000 words and 10,000 files, and a tenth")
    options = parser.parse_args()
    model, corpus = options.model, options.corpus
    # A child process inherits the peak memory of this one, so the model is loaded here last.
    parts = [from_the_command(model, corpus, [(1, ARTICLE)] * 3), over_http(model, corpus), in_python(model, corpus)]
    if options.large:
        parts = [from_the_command(model, corpus, [(1, 10_000), (1, 100_000), (1_000, 12), (10_000, 12)])]
    for part in parts:
        for line in part:
            print(line, flush=True)


if __name__ == "__main__":
    main()
