"""The lines that code used on the way to a value: those that its last steps picked, not all that it read."""

from collections.abc import Collection, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from rlm.provenance.calls import SUB_CALLS
from rlm.provenance.flow import Flow
from rlm.provenance.marks import PICK, SCAN, TEST, has_marks, marked_lines
from rlm.provenance.origin import Site
from rlm.repl.source import names_read
from rlm.run.job import Job
from rlm_tools.results.touch import MAX_TOUCHED_LINES, Touch

# Code that took longer than this is not run a second time to find its lines.
MAX_REPLAY_SECONDS = 10.0


class Used(NamedTuple):
    """`unlisted` counts the lines beyond those that the tools listed."""

    touches: list[Touch]
    lines: list[int]
    unlisted: int


def used_lines(job: Job, flow: Flow, sites: Collection[Site]) -> Used:
    touches, steps = flow.touches_behind(sites), flow.steps_behind(sites)
    touches = [touch for touch in touches if touch.tool != "text_stats"] or touches
    names = {name for step in steps for name in names_read(step.node)}
    seconds = sum(flow.cells[index].result.seconds for index in {step.cell for step in steps})
    if seconds <= MAX_REPLAY_SECONDS and has_marks(sites) and not names & {*SUB_CALLS, *job.tools}:
        touches += _new(marked_lines(job, steps, sites), touches)
    last = [touch for at, touch in enumerate(touches) if not _is_replaced(touch, touches[at + 1 :])]
    # In turns, so that each side of a comparison is among the first lines.
    lines = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*(touch.lines for touch in last)))))
    unlisted = sum(touch.total - len(touch.lines) for touch in last if _is_capped(touch))
    return Used(touches, list(lines), unlisted)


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
