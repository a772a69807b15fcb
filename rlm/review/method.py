"""One plain line on how code reached its value."""

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from string import digits

from rlm.review.calls import called_name
from rlm.review.grounding import Grounding
from rlm.review.origin import Site
from rlm_tools.touch import Touch

_MAX_PHRASES = 4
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
    searches = dict.fromkeys(f"{touch.total:,} {touch.summary}" for touch in touches[-_MAX_PHRASES:])
    return f"found no answer in {'; '.join(searches) or 'a search of the text'}"


def method_line(touches: Sequence[Touch], grounding: Grounding, count: int) -> str:
    """Such as: summed values from 5 lines matching "price"."""
    if not grounding.sites:
        return f"taken from {count} cited {'line' if count == 1 else 'lines'}"
    repeats = Counter(touch.summary for touch in touches)
    # Taking a row of a result, or a number from each hit in turn, is no step of its own.
    steps = [touch for touch in touches if touch.tool != "row" and repeats[touch.summary] == 1] or touches[:1]
    verb = verb_of(grounding.sites)
    if not steps:
        return f"{verb} the text of the files"
    phrases = list(map(_phrase, steps))
    if len(steps) == 2 and steps[1].narrows:
        line = f"{phrases[1]} {'among' if phrases[1].startswith(('the ', *digits)) else 'from'} {phrases[0]}"
    else:
        if len(phrases) > _MAX_PHRASES:
            phrases[_MAX_PHRASES - 2 : -1] = ["…"]
        line = (", then " if steps[-1].narrows else " and ").join(phrases)
    if len(steps) > 2 and steps[-1].narrows and line[0].isdigit():
        return f"took {line}"
    return (
        f"{'took' if line.startswith('the ') else verb} {line}"
        if line.startswith(("the ", *digits))
        else line
    )


def _phrase(touch: Touch) -> str:
    noun, _, rest = touch.summary.partition(" ")
    if touch.tool == "group" or noun not in ("lines", "rows", "occurrences"):
        return touch.summary
    return f"{touch.total:,} {noun if touch.total != 1 else noun[:-1]} {rest}".strip()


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
