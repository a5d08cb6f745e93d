"""What `gdllm run` spends in each stage and around them, on a corpus and on ten copies of it.

python -m benchmarks.stages --model FOLDER --corpus matres

A tiny model shows GDLLM's own costs, which a real backbone would hide.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from gdllm_core.corpora.catalog import load_corpus
from gdllm_core.corpora.stored import write_jsonl
from gdllm_core.storage import read_json


def gdllm(home: Path, *arguments: str) -> tuple[float, float]:
    """The command's seconds, and its peak memory in GB."""
    command = [str(Path(sys.executable).with_name("gdllm")), *arguments]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | {"GDLLM_HOME": str(home)}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def run(home: Path, model: str, corpus: str) -> dict[str, float]:
    options = [f"--model={model}", f"--corpus={corpus}", "--set=finetune.epochs=1", f"--out={home / 'out'}"]
    wall, peak = gdllm(home, "run", *options)
    seconds: dict[str, float] = read_json(home / "out" / "metrics.json")["seconds"]
    return seconds | {"everything else": wall - sum(seconds.values()), "peak GB": peak}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--corpus", default="matres")
    options = parser.parse_args()
    documents = load_corpus(options.corpus).documents
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_jsonl((replace(d, id=f"{d.id}-{i}") for i in range(10) for d in documents), folder / "ten.jsonl")
        print(f"gdllm --help: {sorted(gdllm(folder, '--help')[0] for _ in range(5))[2]:.2f} s")
        first, reused = (run(folder / "one", options.model, options.corpus) for _ in range(2))
        tenfold = run(folder / "ten", options.model, str(folder / "ten.jsonl"))
    print("| Seconds | First run | Reused | Ten times the data | Growth |\n" + "|---" * 5 + "|")
    for part, value in first.items():
        print(f"| {part} | {value:.2f} | {reused[part]:.2f} | {tenfold[part]:.2f} | {tenfold[part] / value:.1f} |")


if __name__ == "__main__":
    main()
