"""One plain line on how code reached its value."""

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from string import digits

from rlm.provenance.flow import calls_among
from rlm.provenance.origin import Site
from rlm_tools.results.touch import Touch

AGGREGATES = {
    "mean": "averaged values from",
    "median": "took the median of values from",
    "max": "took the largest from",
    "min": "took the smallest from",
    "Counter": "tallied",
    "sum": "summed values from",
    "len": "counted",
    "count": "counted",
}
_ANY_WORK = "computed from"
_MAX_PHRASES = 4


def searched(touches: Sequence[Touch]) -> str:
    """The line for an answer that was not found."""
    searches = "; ".join(dict.fromkeys(map(_phrase, touches[-_MAX_PHRASES:])))
    return f"found no answer: {searches}" if searches else "found no answer in a search of the text"


def method_line(touches: Sequence[Touch], sites: Collection[Site]) -> str:
    """Such as: summed 5 numbers from 5 lines matching "price". Of SQL, the query itself."""
    if queries := [touch.summary for touch in touches if touch.tool == "sql"]:
        return "; ".join(queries[-_MAX_PHRASES:])
    steps, verb = _steps(touches), _verb(sites)
    if not steps:
        return f"{verb} the text of the files"
    # A step that narrows the one before it continues that one's clause.
    clauses: list[list[Touch]] = []
    for touch in steps:
        if clauses and touch.narrows and touch.total <= clauses[-1][-1].total:
            clauses[-1].append(touch)
        else:
            clauses.append([touch])
    lines = list(dict.fromkeys(_clause(clause, verb) for clause in clauses))
    return "; ".join(lines[:_MAX_PHRASES]) + ("; …" if lines[_MAX_PHRASES:] else "")


def _clause(touches: Sequence[Touch], verb: str) -> str:
    *earlier, last = map(_phrase, touches[-_MAX_PHRASES:])
    is_noun = last.startswith(("the ", *digits))
    line = f"{last} {'among' if is_noun else 'from'} {' and '.join(earlier)}" if earlier else last
    if line.startswith("the "):
        return f"took {line}"
    if not touches[-1].total and verb == _ANY_WORK:
        verb = "found"
    elif touches[-1].tool == "values":
        verb = verb.removesuffix(" values from")
    return f"{verb} {line}" if is_noun else line


def several(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _steps(touches: Sequence[Touch]) -> list[Touch]:
    """Taking a row of a result, counting it, or reading each hit in turn is no step of its own."""
    repeats = Counter(touch.summary for touch in touches)
    steps: list[Touch] = []
    for touch in touches:
        is_same = steps and (steps[-1].lines, steps[-1].total) == (touch.lines, touch.total)
        if touch.tool != "row" and repeats[touch.summary] == 1 and not (touch.tool == "count" and is_same):
            steps.append(touch)
    return steps or list(touches[:1])


def _phrase(touch: Touch) -> str:
    """A summary is a clause, or names what was picked, which then gets its count."""
    first, _, rest = touch.summary.partition(" ")
    if touch.tool == "group":
        measure = f"number of {touch.summary}" if first == "rows" else touch.summary
        return f"grouped {several(touch.total, 'row')} to get the {measure}"
    if touch.tool in ("rows", "values") and first == "read":
        return rest
    if first in ("lines", "rows", "occurrences"):
        return f"{several(touch.total, first[:-1])} {rest}".strip()
    return touch.summary


def _verb(sites: Collection[Site]) -> str:
    """What the code did with its lines, if it did just one thing that has a name."""
    verbs = {AGGREGATES[name] for name in calls_among(sites) & AGGREGATES.keys()}
    for _, node in sites:
        match node:
            case ast.Call(ast.Name("sum"), [ast.GeneratorExp(ast.Constant(1) | ast.Compare())]):
                verbs = verbs - {AGGREGATES["sum"]} | {AGGREGATES["len"]}
    return verbs.pop() if len(verbs) == 1 else _ANY_WORK
