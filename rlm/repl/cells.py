"""What everything that runs cells shares."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rlm.errors import BudgetExceeded, Cancelled
from rlm.events import CellRun, Emitter
from rlm.job.draft import Cell
from rlm.job.job import Job
from rlm.models.budget import POLL_SECONDS

HostFunctions = Callable[[Emitter], Mapping[str, Callable[..., Any]]]


def run_cell(job: Job, code: str, functions: Mapping[str, Callable[..., Any]], events: Emitter) -> Cell:
    with _interruptible(job):
        result = job.sandbox.run(code, functions)
    events.emit(CellRun(code=code, stdout=result.stdout, error=result.error, seconds=result.seconds))
    return Cell(code, result)


@contextmanager
def _interruptible(job: Job) -> Iterator[None]:
    """Stop the running cell when the run is cancelled or reaches its deadline."""
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(POLL_SECONDS):
            try:
                job.caller.budget.check()
            except (Cancelled, BudgetExceeded):
                job.sandbox.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()
