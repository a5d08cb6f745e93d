"""The commands. Each imports what it needs when it is called, so that `--help` answers at once."""

import atexit
import gc
import sys

import typer

from gdllm_cli.corpus import corpus
from gdllm_cli.evaluate import evaluate
from gdllm_cli.experiments import compare, study
from gdllm_cli.interrupts import unwind_on_signals
from gdllm_cli.predict import predict
from gdllm_cli.register import register
from gdllm_cli.run import run
from gdllm_cli.serve import serve
from gdllm_cli.tune import tune
from gdllm_cli.up import up

app = typer.Typer(
    help="Learn how the events in a text are ordered in time.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run, predict, serve, corpus, evaluate, compare, study, tune, up, register):
    app.command()(command)


@app.callback()
def before_any_command() -> None:
    from gdllm_cli.terminal import show_logs

    show_logs()


def main() -> None:
    from gdllm_core.errors import GdllmError
    from gdllm_tasks.failures import explained

    # Searching the libraries' many lasting objects for garbage, during imports and at exit, takes seconds.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    unwind_on_signals()
    try:
        with explained():
            app()
    except GdllmError as error:
        sys.exit(f"Error: {error}")
