"""The record of what a tool read, from which the engine builds evidence."""

from collections.abc import Callable
from typing import NamedTuple

MAX_TOUCHED_LINES = 200


class Touch(NamedTuple):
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


Recorder = Callable[[Touch], None]


class ToolWarning(UserWarning):
    """Something that a tool skipped or could not tell. The cell's output shows it as a note."""
