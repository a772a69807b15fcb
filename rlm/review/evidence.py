"""The proof of a value that code gave: above all, the lines behind it."""

import ast
from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from pydantic import JsonValue

from rlm.draft import Cell
from rlm.job import Job
from rlm.records import Evidence
from rlm.review.calls import FILES, SUB_CALLS, called_name
from rlm.review.figures import values_in
from rlm.review.grounding import Grounding, leaves
from rlm.review.lookup import cite, find_quote
from rlm.review.marks import PICK, SCAN, TEST, has_marks, marked_lines
from rlm.review.method import COMPUTED, method_line, searched, verb_of
from rlm.review.origin import Site
from rlm.review.script import needed, script
from rlm_tools.corpus import Corpus
from rlm_tools.touch import MAX_TOUCHED_LINES, Touch

MAX_EVIDENCE = 50
# Code that took longer than this is not run a second time to find its lines.
MAX_REPLAY_SECONDS = 10.0


class Proof(NamedTuple):
    """`lines` are the corpus lines of `evidence`, and `total` is how many there were before the cap."""

    method: str | None = None
    lines: Sequence[int] = ()
    evidence: Sequence[Evidence] = ()
    total: int = 0
    code: str | None = None
    # Sub-calls on the way to the value that failed.
    notes: Sequence[str] = ()


def prove(job: Job, cells: Sequence[Cell], grounding: Grounding, value: JsonValue) -> Proof:
    steps, sites = grounding.steps, grounding.sites
    kept = [steps[at] for at in needed(steps, {len(steps) - 1, *(site.step for site in sites)})]
    code = script(kept)
    if grounding.faults:
        return Proof(code=code)
    touches = _touches(cells, grounding)
    if grounding.absent:
        return Proof(searched(touches), code=code)
    calls = {called_name(node) for step in kept for node in ast.walk(step.node) if isinstance(node, ast.Call)}
    used_cells = {step.cell for step in kept}
    quick = sum(cells[index].result.seconds for index in used_cells) <= MAX_REPLAY_SECONDS
    if quick and has_marks(sites) and not calls & {*SUB_CALLS, *job.tools}:
        touches += _new(marked_lines(job, kept, sites), touches)
    used = [touch for at, touch in enumerate(touches) if not _is_replaced(touch, touches[at + 1 :])]
    lines = list(dict.fromkeys([*grounding.retyped, *(n for touch in used for n in touch.lines)]))
    count = len(lines) + sum(max(0, touch.total - len(touch.lines)) for touch in used if _is_capped(touch))
    wanted = list(islice(leaves(value), MAX_EVIDENCE))
    if not lines and all(touch.total for touch in touches) and _is_extracted(grounding):
        # Code that cut the value out by position, or asked a sub-model about a slice.
        lines = list(dict.fromkeys(n for leaf in wanted[:10] for n in _lines_of(job.corpus, leaf)))
        count = len(lines)
    texts = {n: text for n in sorted(lines) if (text := job.corpus.line(n).strip())}
    count = min(count - len(lines) + len(texts), job.corpus.line_count)
    lines = sorted(texts, key=lambda n: not _holds(texts[n], wanted))[:MAX_EVIDENCE]
    around = str(wanted[0]) if wanted else ""
    evidence = [cite(job.corpus, n, around=around) for n in lines]
    notes = failed_slots(job, cells, grounding)
    return Proof(method_line(touches, grounding, count), lines, evidence, count, code, notes)


def failed_slots(job: Job, cells: Sequence[Cell], grounding: Grounding) -> list[str]:
    """The sandbox's notes on sub-calls behind the value that failed, unless they were made good."""
    asking = {
        grounding.steps[site.step].cell
        for site in grounding.sites
        if isinstance(site.node, ast.Call) and called_name(site.node) in SUB_CALLS
    }
    notes = [note for index in sorted(asking) for note in cells[index].result.notes if "() failed" in note]
    return notes if job.conversation.unanswered else []


def _touches(cells: Sequence[Cell], grounding: Grounding) -> list[Touch]:
    """What the tools read on the way to the value, without the searches that led nowhere."""
    steps, touches = grounding.steps, []
    for index in sorted({steps[site.step].cell for site in grounding.sites}):
        here = {site for site in grounding.provenance.sites if steps[site.step].cell == index}
        for touch in cells[index].result.touches:
            aside, behind = (_fit(touch, some) for some in (here - grounding.sites, here & grounding.sites))
            if behind >= aside and touch.tool not in FILES:
                touches.append(touch)
    return list(dict.fromkeys([touch for touch in touches if touch.tool != "text_stats"] or touches))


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
    """Whether there are more lines than it lists. Occurrences can outnumber lines without that."""
    return touch.total > len(touch.lines) and (touch.tool != "count" or len(touch.lines) >= MAX_TOUCHED_LINES)


def _within(inner: Touch, outer: Touch) -> bool:
    known = set(outer.lines)
    beyond = max(known, default=0) if _is_capped(outer) else float("inf")
    return inner.total <= outer.total and all(n in known or n > beyond for n in inner.lines)


def _new(marks: Sequence[Touch], touches: Sequence[Touch]) -> list[Touch]:
    """The most telling marks, without those that only repeat what a tool recorded."""
    marks = [
        mark for mark in marks if not any(mark.total == one.total and _within(mark, one) for one in touches)
    ]
    telling = [mark for mark in marks if mark.tool in (SCAN, PICK)]
    if not any(mark.tool == PICK for mark in telling):
        telling += [mark for mark in marks if mark.tool == TEST]
    return telling or ([] if touches else marks[-1:])


def _is_replaced(touch: Touch, later: Sequence[Touch]) -> bool:
    """Whether later work picked from these lines. Of an empty pick, that is known only if it came next."""
    return any(
        other.narrows and _within(other, touch) and (other.lines or at == 0) for at, other in enumerate(later)
    )


def _is_extracted(grounding: Grounding) -> bool:
    """Whether the value is a piece of the text. A count may stand on some line by chance."""
    origin = grounding.provenance.answer
    return (
        origin.read
        and verb_of(grounding.sites) == COMPUTED
        and not any(item.role in ("term", "factor") for item in origin.typed)
    )


def _lines_of(corpus: Corpus, leaf: float | str) -> list[int]:
    spellings = [leaf[:200]] if isinstance(leaf, str) else [f"{leaf:,}", str(leaf)] * (abs(leaf) >= 100)
    return [found[0] for text in spellings for found in find_quote(corpus, text)][:1]


def _holds(line: str, wanted: Sequence[float | str]) -> bool:
    """Whether a line has a single value in it, as the row with a maximum does. It then goes first."""
    match wanted:
        case [str(text)]:
            return text in line
        case [float() | int() as number] if number > 20:
            return number in values_in(line[:2000])
    return False
