"""Results go to standard output; progress and log lines go to standard error. A user's text is never read as markup."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from gdllm_core.monitor import Monitor
from gdllm_tasks import LOGGERS
from gdllm_tasks.failures import redact

stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(line: str) -> None:
    """Never wrapped, so that a command or a path can be copied."""
    stdout.print(line, soft_wrap=True)


class _LogLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else None
        stderr.print(redact(record.getMessage()), style=style, soft_wrap=True)


def show_logs() -> None:
    for package in LOGGERS:
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [_LogLines()], False
        logger.setLevel(logging.INFO)


class _Bars(Monitor):
    """One bar for each activity under way. Without a terminal, a line at each tenth of it."""

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}
        self._tenths: dict[str, int] = {}

    def progress(self, activity: str, done: int, total: int) -> None:
        if not stderr.is_terminal:
            tenth = 10 * done // max(total, 1)
            if tenth != self._tenths.get(activity, 0):
                stderr.print(f"{activity}: {done} of {total}")
            self._tenths[activity] = tenth
            return
        if activity not in self._tasks:
            self._tasks[activity] = self._bars.add_task(activity)
        self._bars.update(self._tasks[activity], completed=done, total=total)
        if done >= total:
            self._bars.remove_task(self._tasks.pop(activity))


@contextmanager
def progress_bars(shown: bool = True) -> Iterator[Monitor]:
    """Bars would garble results that are written to the terminal meanwhile, so such a command shows none."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=stderr, transient=True, refresh_per_second=4, disable=not (shown and stderr.is_terminal)
    ) as bars:
        yield _Bars(bars)
