"""The record of what a tool read, from which the engine builds evidence."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

MAX_RECORDED_LINES = 200


class ToolUse(NamedTuple):
    """One use of a tool.

    `summary` is a plain phrase, such as 'lines matching "timeout"' or 'summed 5 values of "price"'.
    `lines` are the first corpus line numbers behind the result, and `total` is their true count.
    `narrows` says that the tool worked on the result of earlier ones, so that its lines replace theirs.
    """

    tool: str
    summary: str
    lines: tuple[int, ...]
    total: int
    narrows: bool = False

    @classmethod
    def of(
        cls, tool: str, summary: str, lines: Sequence[int], total: int | None = None, narrows: bool = False
    ) -> "ToolUse":
        """Keeps only the first of `lines`."""
        first = tuple(lines[:MAX_RECORDED_LINES])
        return cls(tool, summary, first, len(lines) if total is None else total, narrows)


Recorder = Callable[[ToolUse], None]


def record_nothing(tool_use: ToolUse) -> None:
    """The recorder for work whose reading is no evidence."""
