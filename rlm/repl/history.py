"""The conversation with the model."""

from typing import Literal

from rlm.models.protocol import Message
from rlm.repl.prompt import feedback_text
from rlm.repl.shortening import head_and_tail

MIN_MESSAGE_CHARS = 400


class History:
    """Roles alternate strictly, and messages are only added until the window is full, so that caches hit."""

    def __init__(self, opening: list[Message]) -> None:
        self._messages = list(opening)
        self._kept = len(opening)

    def messages(self) -> list[Message]:
        return list(self._messages)

    def add(self, role: Literal["user", "assistant"], content: str) -> None:
        if self._messages[-1]["role"] == role:
            content = f"{self._messages.pop()['content']}\n\n{content}".strip()
        self._messages.append({"role": role, "content": content})

    def forget_oldest(self) -> bool:
        """Drop the older half of the turns at once, so that the prefix changes seldom. The last one stays."""
        dropped = (len(self._messages) - self._kept) // 4
        if not dropped:
            return False
        del self._messages[self._kept : self._kept + 2 * dropped]
        note = feedback_text("forgotten")
        if note not in (outcome := self._messages[self._kept + 1]["content"]):
            self._messages[self._kept + 1] = {"role": "user", "content": f"{note}\n\n{outcome}"}
        return True

    def shorten(self) -> bool:
        """Halve the longest message of the turns. The instructions and the question stay whole."""
        # Of equally long messages, the latest.
        turns = reversed(range(self._kept, len(self._messages)))
        at = max(turns, key=lambda at: len(self._messages[at]["content"]), default=None)
        if at is None or len(content := self._messages[at]["content"]) < MIN_MESSAGE_CHARS:
            return False
        self._messages[at] = {**self._messages[at], "content": head_and_tail(content, len(content) // 2)}
        return True
