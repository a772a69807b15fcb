"""Mends a cell before it runs, so that a slip costs no turn."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from rlm.repl.heal.foreign_names import mend_foreign_names
from rlm.repl.heal.imports import add_imports, drop_imports
from rlm.repl.heal.lint import lint
from rlm.repl.heal.syntax import mend_syntax
from rlm.repl.prompt import feedback_text
from rlm.repl.source import parse_error


class Healed(NamedTuple):
    """With a `problem`, the code is not worth running, and the model should hear why."""

    code: str
    repairs: list[str]
    problem: str | None = None


def heal(code: str, live_names: Collection[str], earlier: Sequence[str] = ()) -> Healed:
    """The sandbox has run the `earlier` cells, and holds `live_names`. Sound code comes back as it is."""
    code, repairs = mend_syntax(code)
    if error := parse_error(code):
        line = (error.text or "").strip()[:200]
        return Healed(code, [], feedback_text("syntax", message=error.msg, number=error.lineno, line=line))
    for mend in (partial(mend_foreign_names, earlier=earlier), drop_imports, add_imports):
        mended, notes = mend(code, live_names)
        if notes and not parse_error(mended):
            code = mended
            repairs += notes
    code, fixes, faults = lint(code, live_names)
    problem = feedback_text("lint", faults=faults) if faults else None
    return Healed(code, list(dict.fromkeys(repairs + fixes)), problem)
