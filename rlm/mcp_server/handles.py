"""The sandboxes that clients keep between calls. Only the event loop touches this, so it needs no lock."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from rlm.errors import RLMError
from rlm_sandbox import Sandbox

MAX_HANDLES = 8
IDLE_SECONDS = 15 * 60


@dataclass
class _Entry:
    sandbox: Sandbox
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    # None while a cell runs.
    expiry: asyncio.TimerHandle | None = None


class Handles:
    def __init__(self) -> None:
        self.limit, self.idle_seconds = MAX_HANDLES, IDLE_SECONDS
        self._entries: dict[str, _Entry] = {}

    def add(self, sandbox: Sandbox) -> tuple[str, str | None]:
        """The new handle, and the one that was closed to make room. Agents seldom close what they open."""
        oldest = None
        if len(self._entries) >= self.limit:
            idle = {handle: entry.expiry.when() for handle, entry in self._entries.items() if entry.expiry}
            if not idle:
                raise RLMError(f"All {self.limit} handles are running cells: try again when one has ended.")
            oldest = min(idle, key=idle.__getitem__)
            self.close(oldest)
        handle = secrets.token_hex(8)
        self._entries[handle] = _Entry(sandbox)
        self._let_expire(handle)
        return handle, oldest

    @asynccontextmanager
    async def use(self, handle: str) -> AsyncIterator[Sandbox]:
        """Cells take turns, so that cancelling one never interrupts another."""
        async with self._entry(handle).turn:
            entry = self._entry(handle)
            _cancel_expiry(entry)
            try:
                yield entry.sandbox
            finally:
                self._let_expire(handle)

    def close(self, handle: str) -> None:
        entry = self._entry(handle)
        del self._entries[handle]
        _cancel_expiry(entry)
        entry.sandbox.close()

    def close_all(self) -> None:
        for handle in list(self._entries):
            self.close(handle)

    def _let_expire(self, handle: str) -> None:
        if entry := self._entries.get(handle):
            entry.expiry = asyncio.get_running_loop().call_later(self.idle_seconds, self.close, handle)

    def _entry(self, handle: str) -> _Entry:
        if handle not in self._entries:
            raise RLMError("That handle is unknown, closed or expired: call load_files again.")
        return self._entries[handle]


def _cancel_expiry(entry: _Entry) -> None:
    if entry.expiry:
        entry.expiry.cancel()
    entry.expiry = None
