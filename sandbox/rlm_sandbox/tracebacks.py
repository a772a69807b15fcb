"""An error as its author should see it: the cells' own lines, none of ours, and what to do about it."""

import difflib
import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from rlm_sandbox import catalog
from rlm_sandbox.guards import CELL_FILE_PREFIX
from rlm_sandbox.policy import Refused
from rlm_tools.results.found import clip

_FRAMES_SHOWN = 6
_LINE_CHARS = 200
MESSAGE_CHARS = 1000


def error_summary(error: BaseException, names: Iterable[str]) -> str:
    """The kind of error, its message and any advice. This may run a cell's `__str__`."""
    kind = "NotAllowed" if isinstance(error, Refused) else type(error).__name__
    try:
        message = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:
        message = "(its message could not be shown)"
    advice = _advice(error, names)
    return (
        kind
        + (f": {clip(message, width=MESSAGE_CHARS)}" if message else "")
        + (f". {advice}" if advice else "")
    )


def _advice(error: BaseException, names: Iterable[str]) -> str | None:
    if isinstance(error, RecursionError):
        return "Write a loop in place of the recursion."
    if isinstance(error, NameError) and isinstance(error.name, str):
        if error.name in catalog.MODULES:
            return f"Add `import {error.name}`."
        return catalog.INSTEAD.get(error.name) or _nearest(error.name, names)
    if isinstance(error, AttributeError) and isinstance(error.name, str):
        return _nearest(error.name, (name for name in dir(error.obj) if name[:1] != "_"))
    return None


def _nearest(name: str, candidates: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(
        name, [other for other in candidates if other != name], n=1, cutoff=0.75
    )
    return f"Did you mean `{close[0]}`?" if close else None


def locate(error: BaseException, cells: Mapping[str, str], current: str) -> tuple[str, int | None]:
    """The traceback above the headline, and the innermost line of the `current` cell in it."""
    frames = []
    step = error.__traceback__
    while step:
        code = step.tb_frame.f_code
        if code.co_filename.startswith(CELL_FILE_PREFIX) and step.tb_lineno:
            frames.append((code.co_filename, step.tb_lineno, code.co_name))
        step = step.tb_next
    if not frames and isinstance(error, SyntaxError) and error.lineno:
        frames.append((current, error.lineno, "<module>"))
    if not frames:
        return "", None
    distinct = [frame for frame, _ in groupby(frames)]
    shown = [_show(cells, current, *frame) for frame in distinct[:1] + distinct[1:][-_FRAMES_SHOWN:]]
    if (skipped := len(distinct) - len(shown)) > 0:
        shown.insert(1, f"  [{skipped} more calls]\n")
    line = next((line for filename, line, _ in reversed(frames) if filename == current), None)
    return "Traceback (most recent call last):\n" + "".join(shown), line


def _show(cells: Mapping[str, str], current: str, filename: str, line: int, function: str) -> str:
    source = "".join(re.split(r"\r\n?|\n", cells[filename])[line - 1 : line]).strip()
    cell = "" if filename == current else " of an earlier cell"
    inside = "" if function.startswith("<") else f", in {function}"
    return f"  line {line}{cell}{inside}: {clip(source, width=_LINE_CHARS)}\n"
