"""Gives a date in the pattern that the question spells out, such as YYYY-MM-DD or HH:MM."""

import re
from collections.abc import Iterator

from sqlglot import exp

from rlm.small.query.mends.times import part_taken
from rlm.small.query.parsed import Query, call_of

# Not as a part of a longer one, such as MM/DD/YY.
_PATTERN = re.compile(r"(?i)(?<![\w/:-])(?:YYYY|MM|DD|HH)(?:[-/.: T](?:YYYY|MM|DD|HH|SS|00))++(?![-/.:]?\w)")
# MM is the month, unless it stands beside a colon.
_CODES = {":MM": ":%M", "MM:": "%M:", "YYYY": "%Y", "MM": "%m", "DD": "%d", "HH": "%H", "SS": "%S"}


def select_in_pattern(query: Query, question: str) -> None:
    """Only the spelling changes: a query that groups by other parts of a time is left as it is."""
    tree, pattern = query.tree, _pattern_in(question)
    if not pattern or not isinstance(tree, exp.Select) or not (time := _time_selected(query)):
        return
    parts, form = _parts_selected(tree), _as_format(pattern)
    if parts != _parts_of(form) and (parts or tree.args.get("group")):
        return
    _expand_references(tree, query)
    tree.select(call_of("strftime", exp.Literal.string(form), time.copy()), append=False, copy=False)
    query.dates = None


def _expand_references(select: exp.Select, query: Query) -> None:
    """Replace aliases and positions, as in GROUP BY 1, by what they stand for, so that SELECT can change."""
    aliases = {each.alias: each.unalias() for each in select.selects if each.alias}
    for column in list(select.find_all(exp.Column)):
        if column.name in aliases and not query.ref_of(column):
            column.replace(aliases[column.name].copy())
    for clause in filter(None, map(select.args.get, ("group", "order"))):
        for key in clause.expressions:
            position = key.this if isinstance(key, exp.Ordered) else key
            if position.is_int and 0 < int(position.name) <= len(select.selects):
                position.replace(select.selects[int(position.name) - 1].unalias().copy())


def parts_left_out(query: Query, question: str) -> Iterator[str]:
    """A doubt if the query gives less than the pattern. No fault, since that may only describe the file."""
    pattern = _pattern_in(question)
    if pattern and _time_selected(query):
        parts = _parts_selected(query.tree)
        if parts and parts < _parts_of(_as_format(pattern)):
            yield f"The query gives only a part of {pattern}."


def _pattern_in(question: str) -> str | None:
    patterns = set(_PATTERN.findall(question))
    return patterns.pop().upper() if len(patterns) == 1 else None


def _as_format(pattern: str) -> str:
    return re.sub("|".join(_CODES), lambda found: _CODES[found[0]], pattern)


def _parts_of(form: str) -> set[str]:
    return set(re.findall(r"%\w", form))


def _split(selected: exp.Expr) -> tuple[str, exp.Expr]:
    """The format that a selected expression cuts a time down to, if any, and that time."""
    node = selected.unalias()
    if isinstance(node, exp.Date) and not node.args.get("zone") and not node.expressions:
        return "%Y-%m-%d", node.this
    form, time = part_taken(node) if isinstance(node, exp.Func) else ("", None)
    return (form, time) if form and time else ("", node)


def _parts_selected(tree: exp.Query) -> set[str]:
    return _parts_of("".join(_split(each)[0] for each in tree.selects))


def _time_selected(query: Query) -> exp.Expr | None:
    """A column of dates, or its first or last one, if all that is selected is taken from that."""
    times = {_split(each)[1] for each in query.tree.selects}
    time = times.pop()
    ref = query.ref_of_extreme(time)
    return time if ref and ref.field.type == "date" and not times else None
