"""A share, written as a query for the whole and then one for the part.

In a single query, a small model mostly gives the whole's conditions to the part, or the part's to both.
"""

import re
from collections.abc import Iterator

from sqlglot import exp

from rlm.small.query.parsed import Query, conditions_of

_LINE = re.compile(r"^(Whole|Part|Result): *(.+?)[; ]*$", re.MULTILINE)
_PERCENT = "100.0 * part / whole"


def as_one_query(reply: str) -> str | None:
    """None if the reply has no whole and part."""
    lines = {name.lower(): text for name, text in _LINE.findall(reply)}
    if "whole" not in lines or "part" not in lines:
        return None
    formula = lines.get("result", _PERCENT).removeprefix("SELECT ")
    if not all(re.search(rf"\b{name}\b", formula) for name in ("part", "whole")):
        formula = _PERCENT
    return "SELECT " + re.sub(r"\b(?:part|whole)\b", lambda name: f"({lines[name[0]]})", formula)


def doubts_about_whole(query: Query) -> Iterator[str]:
    """Raises ValueError if the part is the whole."""
    division = query.tree.find(exp.Div)
    part, whole = (
        (division.left.find(exp.Select), division.right.find(exp.Select)) if division else (None, None)
    )
    if not part or not whole:
        return
    if part == whole:
        raise ValueError("the query for the part is that for the whole")
    own, shared = _columns_tested(part, query), _columns_tested(whole, query)
    for column in sorted(shared - own)[:1]:
        yield f'The whole has a condition on "{column}", and the part has none.'
    if len(own - shared) > 1:
        names = " and ".join(f'"{column}"' for column in sorted(own - shared))
        yield f"Only the part has conditions on {names}. One of them may be meant for the whole too."


def _columns_tested(select: exp.Select, query: Query) -> set[str]:
    """The first column of each condition."""
    refs = (query.ref_of(condition.find(exp.Column)) for condition in conditions_of(select))
    return {ref.field.header for ref in refs if ref}
