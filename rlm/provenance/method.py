"""One plain line on how code reached its value."""

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from string import digits

from rlm.provenance.calls import called_name
from rlm.provenance.origin import Site
from rlm_tools.results.touch import Touch

_MAX_PHRASES = 4
_NOUN_STARTS = ("the ", *digits)
COMPUTED = "computed from"
_VERBS = {
    "mean": "averaged values from",
    "median": "took the median of values from",
    "max": "took the largest from",
    "min": "took the smallest from",
    "Counter": "tallied",
    "sum": "summed values from",
    "len": "counted",
    "count": "counted",
}


def searched(touches: Sequence[Touch]) -> str:
    """The line for an answer that was not found."""
    searches = dict.fromkeys(map(_phrase, touches[-_MAX_PHRASES:]))
    return (
        f"found no answer: {'; '.join(searches)}" if searches else "found no answer in a search of the text"
    )


def method_line(touches: Sequence[Touch], sites: Collection[Site]) -> str:
    """Such as: summed 5 numbers from 5 lines matching "price". Of SQL, the query itself."""
    if queries := [touch.summary for touch in touches if touch.tool == "sql"]:
        return "; ".join(queries[-_MAX_PHRASES:])
    steps, verb = _steps(touches), verb_of(sites)
    if not steps:
        return f"{verb} the text of the files"
    phrases = list(map(_phrase, steps))
    if len(steps) == 2 and steps[1].narrows:
        line = f"{phrases[1]} {'among' if phrases[1].startswith(_NOUN_STARTS) else 'from'} {phrases[0]}"
    else:
        if len(phrases) > _MAX_PHRASES:
            phrases[_MAX_PHRASES - 2 : -1] = ["…"]
        line = (", then " if steps[-1].narrows else " and ").join(phrases)
    if not line.startswith(_NOUN_STARTS):
        return line
    if line.startswith("the ") or (len(steps) > 2 and steps[-1].narrows):
        return f"took {line}"
    if steps[0].tool == "values":
        verb = verb.removesuffix(" values from")
    return f"{verb} {line}"


def several(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _steps(touches: Sequence[Touch]) -> list[Touch]:
    """Taking a row of a result, counting it, or reading each hit in turn is no step of its own."""
    repeats = Counter(touch.summary for touch in touches)
    steps: list[Touch] = []
    for touch in touches:
        recounts = (
            touch.tool == "count"
            and steps
            and (steps[-1].lines, steps[-1].total) == (touch.lines, touch.total)
        )
        if touch.tool != "row" and repeats[touch.summary] == 1 and not recounts:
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


def verb_of(sites: Collection[Site]) -> str:
    """What the code did last with its lines, as far as the names of its calls tell."""
    calls = [(site.step, site.node) for site in sites if isinstance(site.node, ast.Call)]
    calls.sort(key=lambda call: (-call[0], call[1].lineno, call[1].col_offset))
    names = [called_name(node) for _, node in calls if not _counts(node)]
    if len(names) < len(calls):
        return _VERBS["len"]
    known = [name for name in names if name in _VERBS]
    if "sum" in known and "len" in known:
        return COMPUTED
    return _VERBS[known[0]] if known else COMPUTED


def _counts(call: ast.Call) -> bool:
    match call:
        case ast.Call(ast.Name("sum"), [ast.GeneratorExp(ast.Constant(1) | ast.Compare())]):
            return True
    return False
