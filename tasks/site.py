"""Where stages run, and how many at a time."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import TypeVar

from gdllm_core.language.hub import Backbone, resolve_backbone
from gdllm_tasks.stage import Job
from gdllm_tasks.store import Store

Item = TypeVar("Item")
Result = TypeVar("Result")

# Has a job executed, here or on a worker. Returns when it has finished, and raises if it failed.
Launcher = Callable[[Job], None]

# Only the main thread hears a signal. It sets this, for the threads of `each` to notice as they `pause`.
_interrupted: ContextVar[threading.Event] = ContextVar("interrupted")


@dataclass(frozen=True, slots=True)
class Site:
    store: Store
    launch: Launcher
    flow_run: str | None = None
    parallel: int = 1
    _backbones: dict[tuple[str, str | None], Backbone] = field(default_factory=dict)

    def backbone(self, name: str, revision: str | None = None) -> Backbone:
        """Looked up once, so that all the runs of an experiment get the same commit."""
        if (name, revision) not in self._backbones:
            self._backbones[name, revision] = resolve_backbone(name, revision)
        return self._backbones[name, revision]

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The results in order. In parallel, a failure is raised once the rest have finished and stored their work."""
        if self.parallel == 1:
            return [function(item) for item in items]
        interrupted = _interrupted.get(threading.Event())

        def call(item: Item) -> Result:
            _interrupted.set(interrupted)
            pause(0)
            return function(item)

        with ThreadPoolExecutor(self.parallel) as threads:
            try:
                futures = [threads.submit(copy_context().run, call, item) for item in items]
                while wait(futures, timeout=1).not_done:
                    pass  # Prefect cancels by raising in this thread, which an endless wait would put off.
            except BaseException:
                interrupted.set()
                raise
        return [future.result() for future in futures]


def pause(seconds: float) -> None:
    """Sleeps, unless the run that this thread works for is interrupted."""
    if _interrupted.get(threading.Event()).wait(seconds):
        raise KeyboardInterrupt
