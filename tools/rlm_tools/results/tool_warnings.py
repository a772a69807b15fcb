"""How a tool tells the model, and the user, what it had to assume or leave out."""

import warnings


class ToolWarning(UserWarning):
    """Something that a tool skipped or could not tell. The cell's output shows it as a note."""


class ToolAdvice(ToolWarning):
    """A note that is for the writer of the code alone."""


class CutTie(ToolWarning):
    """Rows that tie with the last one kept were left out of the result."""


def warn(message: str, kind: type[ToolWarning] = ToolWarning) -> None:
    """Say what could change a value. The user reads it too, if the call is on the way to the answer."""
    warnings.warn(message, kind, stacklevel=3)


def advise(message: str) -> None:
    """Say what might work better, such as another spelling to search for. Only the model reads it."""
    warnings.warn(message, ToolAdvice, stacklevel=3)
