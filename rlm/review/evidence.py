"""The lines behind a value that code gave, the plain line on how it was reached, and the script."""

import ast
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from pydantic import JsonValue

from rlm.draft import Cell
from rlm.job import Job
from rlm.records import Evidence
from rlm.review.calls import SUB_CALLS, called_name
from rlm.review.figures import values_in
from rlm.review.grounding import Grounding, leaves
from rlm.review.lookup import cite, find_quote
from rlm.review.marks import has_marks, marked_lines
from rlm.review.origin import Site
from rlm.review.script import needed, script
from rlm_tools.corpus import Corpus
from rlm_tools.touch import MAX_TOUCHED_LINES, Touch

MAX_EVIDENCE = 50
# Code that took longer than this is not run a second time to find its lines.
MAX_REPLAY_SECONDS = 10.0
_MAX_PHRASES = 4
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


class Proof(NamedTuple):
    """`lines` are the corpus lines of `evidence`, and `count` is how many there were before the cap."""

    method: str | None = None
    lines: Sequence[int] = ()
    evidence: Sequence[Evidence] = ()
    count: int = 0
    code: str | None = None


def prove(job: Job, cells: Sequence[Cell], grounding: Grounding, value: JsonValue) -> Proof:
    steps, sites = grounding.steps, grounding.sites
    kept = [steps[at] for at in needed(steps, {len(steps) - 1, *(site.step for site in sites)})]
    code = script(kept)
    if grounding.faults:
        return Proof(code=code)
    touches = _touches(cells, grounding)
    if grounding.absent:
        searches = "; ".join(
            dict.fromkeys(f"{touch.total:,} {touch.summary}" for touch in touches[-_MAX_PHRASES:])
        )
        return Proof(f"found no answer in {searches or 'a search of the text'}", code=code)

    calls = {called_name(node) for step in kept for node in ast.walk(step.node) if isinstance(node, ast.Call)}
    quick = sum(cells[index].result.seconds for index in {step.cell for step in kept}) <= MAX_REPLAY_SECONDS
    if quick and has_marks(sites) and not calls & {*SUB_CALLS, *job.tools}:
        touches += [touch for touch in marked_lines(job, kept, sites) if not _repeats(touch, touches)]
    used = [touch for at, touch in enumerate(touches) if not _is_replaced(touch, touches[at + 1 :])]
    lines = list(dict.fromkeys([*grounding.retyped, *(n for touch in used for n in touch.lines)]))
    count = len(lines) + sum(max(0, touch.total - len(touch.lines)) for touch in used if _is_capped(touch))
    wanted = list(islice(leaves(value), MAX_EVIDENCE))
    if not lines and not any(not touch.total for touch in touches):
        # Code that cut the value out by position, or asked a sub-model about a slice.
        lines = list(dict.fromkeys(n for leaf in wanted[:10] for n in _lines_of(job.corpus, leaf)))
        count = len(lines)
    texts = {n: text for n in sorted(lines) if (text := job.corpus.line(n).strip())}
    count -= len(lines) - len(texts)
    lines = sorted(texts, key=lambda n: not _holds(texts[n], wanted))[:MAX_EVIDENCE]
    around = str(wanted[0]) if wanted else ""
    evidence = [cite(job.corpus, n, around=around) for n in lines]
    return Proof(_method(touches, grounding, count), lines, evidence, count, code)


def _touches(cells: Sequence[Cell], grounding: Grounding) -> list[Touch]:
    """What the tools read on the way to the value, without the searches that led nowhere."""
    steps, touches = grounding.steps, []
    for index in sorted({steps[site.step].cell for site in grounding.sites}):
        here = {site for site in grounding.provenance.sites if steps[site.step].cell == index}
        for touch in cells[index].result.touches:
            aside, behind = (_fit(touch, some) for some in (here - grounding.sites, here & grounding.sites))
            if behind >= aside:
                touches.append(touch)
    return list(dict.fromkeys(touches))


def _fit(touch: Touch, sites: Collection[Site]) -> float:
    """How well any of these calls accounts for a touch: by its tool, and more so by its arguments."""
    best = 0.0
    for node in (site.node for site in sites):
        if isinstance(node, ast.Call) and called_name(node) == touch.tool:
            texts = [
                arg.value for arg in node.args if isinstance(arg, ast.Constant) and isinstance(arg.value, str)
            ]
            named = [
                len(text) if text in touch.summary else -100
                for text in texts
                if text.isalnum() or len(text) > 2
            ]
            best = max(best, 1 + sum(named), 0.5)
    return best


def _is_capped(touch: Touch) -> bool:
    """Whether there are more lines than it lists. A count of occurrences may exceed its lines without that."""
    return touch.total > len(touch.lines) and (touch.tool != "count" or len(touch.lines) >= MAX_TOUCHED_LINES)


def _within(inner: Touch, outer: Touch) -> bool:
    known = set(outer.lines)
    beyond = max(known, default=0) if _is_capped(outer) else float("inf")
    return inner.total <= outer.total and all(n in known or n > beyond for n in inner.lines)


def _repeats(mark: Touch, touches: Sequence[Touch]) -> bool:
    """Whether a loop only went through what a tool had found."""
    return any(mark.total == touch.total and _within(mark, touch) for touch in touches) or (
        not mark.narrows and mark.summary == "lines" and bool(touches)
    )


def _is_replaced(touch: Touch, later: Sequence[Touch]) -> bool:
    """Whether later work picked from these lines. An empty pick shows only that it came straight after."""
    return any(
        (other.narrows or touch.summary == "lines") and _within(other, touch) and (other.lines or at == 0)
        for at, other in enumerate(later)
    )


def _lines_of(corpus: Corpus, leaf: float | str) -> list[int]:
    spellings = [leaf[:200]] if isinstance(leaf, str) else [f"{leaf:,}", str(leaf)] * (abs(leaf) >= 100)
    return [found[0] for text in spellings for found in find_quote(corpus, text)][:1]


def _holds(line: str, wanted: Sequence[float | str]) -> bool:
    """Whether a line has a single value in it, as the row with a maximum does. It then goes first."""
    match wanted:
        case [str(text)]:
            return text in line
        case [float(number) | int(number)] if number > 20:
            return number in values_in(line[:2000])
    return False


def _method(touches: Sequence[Touch], grounding: Grounding, count: int) -> str:
    """Such as: summed values from 5 lines matching "price"."""
    if not grounding.sites:
        return f"taken from {count} cited {'line' if count == 1 else 'lines'}"
    own = [touch for touch in touches if touch.summary != "lines"] or touches
    phrases = list(dict.fromkeys(map(_phrase, own)))
    shown = phrases if len(phrases) <= _MAX_PHRASES else [*phrases[: _MAX_PHRASES - 2], "…", phrases[-1]]
    if own and not phrases[-1][0].isdigit():
        return " from ".join([shown[-1], ", then ".join(shown[:-1])][: len(shown)])
    verb = _verb(grounding.sites)
    return f"{verb} {', then '.join(shown)}" if own else f"{verb} the text of the files"


def _phrase(touch: Touch) -> str:
    noun, _, rest = touch.summary.partition(" ")
    if noun not in ("lines", "rows", "occurrences"):
        return touch.summary
    return f"{touch.total:,} {noun if touch.total != 1 else noun[:-1]} {rest}".strip()


def _verb(sites: Collection[Site]) -> str:
    """What the code did last with its lines, as far as the names of its calls tell."""
    calls = [(site.step, site.node) for site in sites if isinstance(site.node, ast.Call)]
    calls.sort(key=lambda call: (-call[0], call[1].lineno, call[1].col_offset))
    names = [called_name(node) for _, node in calls if not _counts(node)]
    if len(names) < len(calls):
        return _VERBS["len"]
    known = [name for name in names if name in _VERBS]
    if "sum" in known and "len" in known:
        return "computed from"
    return _VERBS[known[0]] if known else "computed from"


def _counts(call: ast.Call) -> bool:
    match call:
        case ast.Call(ast.Name("sum"), [ast.GeneratorExp(ast.Constant(1) | ast.Compare())]):
            return True
    return False
