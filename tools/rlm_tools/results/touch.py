"""The record of what a tool read, from which the engine builds evidence."""

import warnings
from collections.abc import Callable, Sequence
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

    @classmethod
    def of(
        cls, tool: str, summary: str, lines: Sequence[int], total: int | None = None, narrows: bool = False
    ) -> "Touch":
        """A touch of the first of `lines`."""
        first = tuple(lines[:MAX_TOUCHED_LINES])
        return cls(tool, summary, first, len(lines) if total is None else total, narrows)


Recorder = Callable[[Touch], None]


def record_nothing(touch: Touch) -> None:
    """The recorder for work whose reading is no evidence."""


class ToolWarning(UserWarning):
    """Something that a tool skipped or could not tell. The cell's output shows it as a note."""


class ToolAdvice(ToolWarning):
    """A note that is for the writer of the code alone."""


class CutTie(ToolWarning):
    """Rows that are as good as those in the result were left out of it."""


def warn(message: str, kind: type[ToolWarning] = ToolWarning) -> None:
    """Say what could change a value. The user reads it too, if the call is on the way to the answer."""
    warnings.warn(message, kind, stacklevel=3)


def advise(message: str) -> None:
    """Say what might work better, such as another spelling to search for. Only the model reads it."""
    warnings.warn(message, ToolAdvice, stacklevel=3)
