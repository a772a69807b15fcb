"""Runs the engine's blocking work for an asynchronous server: with progress, and stopped on a cancel."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, TypeVar

import anyio
from mcp.server.mcpserver import Context

from rlm.events import CellRun, Event, ModelCall, Notice, Span

# Clients give up on a call that stays silent, and a local model can think for minutes.
HEARTBEAT_SECONDS = 5.0
POLL_SECONDS = 0.05

_Value = TypeVar("_Value")


class Call:
    """One request of a client. As an event listener, it collects the steps to report."""

    def __init__(self, context: Context[Any, Any], threads: Executor) -> None:
        self._context, self._threads = context, threads
        self._steps: deque[str] = deque()
        self._counter = itertools.count(1)
        self._reported_at = time.monotonic()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice():
                self._steps.append(event.text)
            case Span():
                self._steps.append(f"{event.name} {event.detail}"[:80].strip())
            case ModelCall():
                self._steps.append(f"the model replied ({event.purpose})")
            case CellRun():
                self._steps.append("a cell failed" if event.error else "a cell ran")

    async def run(self, work: Callable[[], _Value], stop: Callable[[], None] = lambda: None) -> _Value:
        """Run `work` on a thread. If the request is cancelled, call `stop` repeatedly until `work` ends."""
        running = self._threads.submit(work)
        result = asyncio.wrap_future(running)
        try:
            while not result.done():
                await asyncio.wait([result], timeout=POLL_SECONDS)
                await self._report()
            return result.result()
        finally:
            result.cancel()
            with anyio.CancelScope(shield=True):
                while not running.done():
                    stop()
                    await asyncio.sleep(POLL_SECONDS)

    async def _report(self) -> None:
        if not self._steps and time.monotonic() - self._reported_at > HEARTBEAT_SECONDS:
            self._steps.append("working")
        while self._steps:
            self._reported_at = time.monotonic()
            message = self._steps.popleft().encode(errors="replace").decode()
            await self._context.report_progress(next(self._counter), message=message)
