"""Ctrl-C and SIGTERM both unwind the program, which closes its open runs and stops its servers."""

import os
import signal
import threading
import traceback
from types import FrameType


def unwind_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)


def _interrupt(number: int, frame: FrameType | None) -> None:
    # A query cut short keeps its lock on the SQLite file, and the runs could then not be closed. So it finishes first.
    if any("sqlalchemy" in caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame)):
        threading.Timer(0.002, os.kill, (os.getpid(), number)).start()
    else:
        raise KeyboardInterrupt
