"""A model that plays back given replies, for tests of code that calls rlm."""

import threading
from collections.abc import Iterable

from rlm.errors import UsageError
from rlm.models.protocol import Reply, Request

__all__ = ["Reply", "ScriptedModel"]


class ScriptedModel:
    """Gives `replies` in order, then repeats the last. `requests` keeps what it was sent.

    A reply is text, a `Reply` (to set token counts or a cut-off), or an exception to raise.
    `name` selects the profile, as a real model's name does.
    """

    def __init__(self, replies: Iterable[str | Reply | Exception], name: str = "scripted") -> None:
        self.name = name
        self.requests: list[Request] = []
        self._replies = [replies] if isinstance(replies, str) else list(replies)
        self._lock = threading.Lock()
        if not self._replies:
            raise UsageError("A ScriptedModel needs at least one reply.")

    def complete(self, request: Request) -> Reply:
        with self._lock:
            reply = self._replies[min(len(self.requests), len(self._replies) - 1)]
            self.requests.append(request)
        if isinstance(reply, Exception):
            raise reply
        return Reply(reply) if isinstance(reply, str) else reply
