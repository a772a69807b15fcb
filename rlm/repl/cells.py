"""What everything that runs cells shares."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import JsonValue

from rlm.config import Settings
from rlm.draft import Cell
from rlm.errors import BudgetExceeded, Cancelled
from rlm.events import CellRun, Emitter
from rlm.job import Job
from rlm.models.budget import POLL_SECONDS
from rlm_sandbox import Sandbox
from rlm_tools.corpus import Corpus

HostFunctions = Callable[[Emitter], Mapping[str, Callable[..., Any]]]


def sandbox_for(
    corpus: Corpus, settings: Settings, on_progress: Callable[[str], None] | None = None
) -> Sandbox:
    return Sandbox(
        corpus,
        timeout=settings.limits.timeout,
        memory_mb=settings.limits.memory_mb,
        require_isolation=settings.require_isolation,
        on_progress=on_progress,
    )


def answer_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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
