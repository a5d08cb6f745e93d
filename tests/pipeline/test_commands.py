import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from gdllm_core.corpora.catalog import load_corpus
from tests.pipeline.harness import command, free_port


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines() if line.startswith("import time")}


def test_help_imports_nothing_heavy():
    result = command("gdllm", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert "corpus" in result.stdout
    assert "typer" in imported(result)
    assert not imported(result) & {"torch", "mlflow", "prefect", "numpy", "pydantic"}


def test_a_reused_run_prints_the_table_and_imports_neither_torch_nor_prefect(run, tiny_model, tmp_path):
    metrics = run()
    (config := tmp_path / "config.toml").write_text("seed = 7\n[finetune]\nepochs = 9\n")
    options = ["--config", config, "--seed", 0, "--set", "finetune.epochs=1", "--graph", "none"]
    result = command("gdllm", "run", "--model", tiny_model("roberta"), *options, PYTHONPROFILEIMPORTTIME="1")

    assert result.returncode == 0
    headline = next(line for line in result.stdout.splitlines() if "Micro-F1" in line)
    systems = (metrics, metrics["language_model"], metrics["majority"])
    assert headline.split()[1:] == [f"{100 * system['test']['micro_f1']:.1f}" for system in systems]
    assert "mlflow" in imported(result)
    assert not imported(result) & {"torch", "prefect"}


def test_corpus_counts_and_exports(tmp_path):
    result = command("gdllm", "corpus", "sample", "--json", "--export", path := tmp_path / "new" / "copy.jsonl")
    assert json.loads(result.stdout) == load_corpus("sample").summary()
    assert load_corpus(str(path)).documents == load_corpus("sample").documents


def test_corpus_groups_what_it_skipped_and_prints_markup_as_text(tmp_path):
    events = [{"id": "a", "start": 0, "end": 3}, {"id": "b", "start": 4, "end": 7}]
    relations = [{"source": s, "target": t, "label": "[/bold]"} for s, t in ("aa", "bb", "ab")]
    document = {"id": "d", "text": "ran sat", "events": events, "relations": relations}
    (path := tmp_path / "[red]x.jsonl").write_text(json.dumps(document))
    printed = command("gdllm", "corpus", path).stdout
    assert "Skipped 2: self-link\n  [red]x.jsonl, line 1: a" in printed
    assert "[/BOLD]" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--set", "finetune.epoch=1"], "Did you mean 'finetune.epochs'?"),
        (["run", "--preset", "gpt"], "Choose one of: cpu"),
        (["run", "--config", "missing.toml"], "missing.toml: cannot be read"),
        (["corpus", "missing.jsonl"], "not a file, a folder or a known corpus"),
        (["register"], "Set PREFECT_API_URL"),
    ],
)
def test_bad_input_gives_its_cause_and_no_traceback(arguments, message):
    result = command("gdllm", *arguments)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_a_server_that_is_not_there_is_named_without_its_password():
    port = free_port()
    result = command("gdllm", "run", MLFLOW_TRACKING_URI=f"http://me:hunter2@127.0.0.1:{port}")
    assert result.returncode == 1
    assert f"MLFLOW_TRACKING_URI names 127.0.0.1:{port}, where nothing answers" in result.stderr
    assert "hunter2" not in result.stderr


def test_a_folder_as_the_mlflow_store_is_refused_with_advice(tmp_path):
    result = command("gdllm", "run", "--model", tmp_path, MLFLOW_TRACKING_URI=(tmp_path / "mlruns").as_uri())
    assert result.returncode == 1
    assert "sqlite" in result.stderr
    assert "Traceback" not in result.stderr


def test_an_interrupt_waits_for_the_query_under_way():
    script = """
import os, signal, sqlalchemy, time
from gdllm_cli.interrupts import unwind_on_signals

unwind_on_signals()
with sqlalchemy.create_engine("sqlite://").connect() as database:
    database.connection.create_function("interrupt", 0, lambda: os.kill(os.getpid(), signal.SIGTERM))
    database.exec_driver_sql("select interrupt()")
    time.sleep(60)
"""
    assert command("python", "-c", script).stderr.endswith("KeyboardInterrupt\n")


def test_register_reports_a_server_that_refuses_it(tmp_path):
    class Refusal(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusal) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/api"
        result = command("gdllm", "register", PREFECT_API_URL=address, PREFECT_HOME=str(tmp_path))
        server.shutdown()
    assert result.returncode == 1
    assert "401 Unauthorized" in result.stderr
    assert "Traceback" not in result.stderr


def test_up_says_which_port_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = command("gdllm", "up", "--prefect-port", free_port(), "--mlflow-port", port)
    assert result.returncode == 1
    assert f"Port {port} is in use" in result.stderr
    assert "--mlflow-port" in result.stderr
