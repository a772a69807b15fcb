"""One plain line on how code reached its value."""

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from string import digits

from rlm.provenance.flow import calls_among
from rlm.provenance.origin import Origin, Site
from rlm.repl.shortening import several
from rlm_tools.results.tool_use import ToolUse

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


def searched(tool_uses: Sequence[ToolUse]) -> str:
    """The line for an answer that was not found."""
    searches = "; ".join(dict.fromkeys(map(_phrase, tool_uses[-_MAX_PHRASES:])))
    return f"found no answer: {searches}" if searches else "found no answer in a search of the text"


def method_line(tool_uses: Sequence[ToolUse], origin: Origin) -> str:
    """Such as: summed 5 numbers from 5 lines matching "price". Of SQL, the query itself."""
    if queries := [tool_use.summary for tool_use in tool_uses if tool_use.tool == "sql"]:
        return "; ".join(queries[-_MAX_PHRASES:])
    steps, verb = _steps(tool_uses), _ANY_WORK if origin.divides else _verb(origin.sites)
    if not steps:
        return f"{verb} the text of the files"
    clauses = _in_clauses(steps)
    if len(clauses) > 1:  # It is unknown which of the clauses the verb applies to.
        verb = _ANY_WORK
    lines = list(dict.fromkeys(_clause(clause, verb) for clause in clauses))
    return "; ".join(lines[:_MAX_PHRASES]) + ("; …" if len(lines) > _MAX_PHRASES else "")


def _in_clauses(steps: Sequence[ToolUse]) -> list[list[ToolUse]]:
    """A step that narrows the one before it continues that one's clause."""
    clauses: list[list[ToolUse]] = []
    for tool_use in steps:
        if clauses and tool_use.narrows and tool_use.total <= clauses[-1][-1].total:
            clauses[-1].append(tool_use)
        else:
            clauses.append([tool_use])
    return clauses


def _clause(tool_uses: Sequence[ToolUse], verb: str) -> str:
    *earlier, last = map(_phrase, tool_uses[-_MAX_PHRASES:])
    is_noun = last.startswith(("the ", *digits))
    line = f"{last} {'among' if is_noun else 'from'} {' and '.join(earlier)}" if earlier else last
    if line.startswith("the "):
        return f"took {line}"
    if not tool_uses[-1].total and verb == _ANY_WORK:
        verb = "found"
    elif tool_uses[-1].tool == "values":
        verb = verb.removesuffix(" values from")
    return f"{verb} {line}" if is_noun else line


def _steps(tool_uses: Sequence[ToolUse]) -> list[ToolUse]:
    """The tool uses worth naming: not taking a row, counting a result, or reading each hit in turn."""
    repeats = Counter(tool_use.summary for tool_use in tool_uses)
    steps: list[ToolUse] = []
    for tool_use in tool_uses:
        is_same = steps and (steps[-1].lines, steps[-1].total) == (tool_use.lines, tool_use.total)
        adds_nothing = tool_use.tool == "row" or (tool_use.tool == "count" and is_same)
        if repeats[tool_use.summary] == 1 and not adds_nothing:
            steps.append(tool_use)
    return steps or list(tool_uses[:1])


def _phrase(tool_use: ToolUse) -> str:
    """A tool's summary, with its count if it names what was picked: "5 lines matching ..."."""
    first, _, rest = tool_use.summary.partition(" ")
    if tool_use.tool == "group":
        measure = f"number of {tool_use.summary}" if first == "rows" else tool_use.summary
        return f"grouped {several(tool_use.total, 'row')} to get the {measure}"
    if tool_use.tool in ("rows", "values") and first == "read":
        return rest
    if first in ("lines", "rows", "occurrences"):
        return f"{several(tool_use.total, first[:-1])} {rest}".strip()
    return tool_use.summary


def _verb(sites: Collection[Site]) -> str:
    """What the code did with its lines, if it did just one thing that has a name."""
    verbs = {AGGREGATES[name] for name in calls_among(sites) & AGGREGATES.keys()}
    for _, node in sites:
        match node:
            case ast.Call(ast.Name("sum"), [ast.GeneratorExp(ast.Constant(1) | ast.Compare())]):
                verbs = verbs - {AGGREGATES["sum"]} | {AGGREGATES["len"]}
            case ast.SetComp() | ast.Call(ast.Name("set" | "sorted")):
                # After a set or a sort, "counted" would be wrong or incomplete.
                verbs.add(_ANY_WORK)
    return verbs.pop() if len(verbs) == 1 else _ANY_WORK
