"""The lines that code used on the way to a value: those that its last steps picked, not all that it read."""

from collections.abc import Collection, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from rlm.job.job import Job
from rlm.provenance.calls import SUB_CALLS
from rlm.provenance.flow import Flow
from rlm.provenance.marks import PICK, SCAN, TEST, has_marks, marked_lines
from rlm.provenance.origin import Site
from rlm.repl.source import names_read
from rlm_tools.results.tool_use import MAX_RECORDED_LINES, ToolUse

# Code that took longer than this is not run a second time to find its lines.
MAX_REPLAY_SECONDS = 10.0


class Used(NamedTuple):
    """`unlisted` counts the lines beyond those that the tools listed."""

    tool_uses: list[ToolUse]
    lines: list[int]
    unlisted: int


def used_lines(job: Job, flow: Flow, sites: Collection[Site]) -> Used:
    tool_uses, steps = flow.tool_uses_behind(sites), flow.steps_behind(sites)
    tool_uses = [tool_use for tool_use in tool_uses if tool_use.tool != "text_stats"] or tool_uses
    names = {name for step in steps for name in names_read(step.node)}
    seconds = sum(flow.cells[index].result.seconds for index in {step.cell for step in steps})
    if seconds <= MAX_REPLAY_SECONDS and has_marks(steps, sites) and not names & {*SUB_CALLS, *job.tools}:
        tool_uses += _informative(marked_lines(job, steps, sites), tool_uses)
    last = [one for at, one in enumerate(tool_uses) if not _is_replaced(one, tool_uses[at + 1 :])]
    # Interleaved, so that each side of a comparison is among the first lines.
    lines = dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*(one.lines for one in last)))))
    unlisted = sum(tool_use.total - len(tool_use.lines) for tool_use in last if _is_capped(tool_use))
    return Used(tool_uses, list(lines), unlisted)


def _is_capped(tool_use: ToolUse) -> bool:
    """Whether it found more lines than it lists. A count may be higher just from repeats in a line."""
    return tool_use.total > len(tool_use.lines) and (
        tool_use.tool != "count" or len(tool_use.lines) >= MAX_RECORDED_LINES
    )


def _within(inner: ToolUse, outer: ToolUse) -> bool:
    known = set(outer.lines)
    beyond = max(known, default=0) if _is_capped(outer) else float("inf")
    return inner.total <= outer.total and all(n in known or n > beyond for n in inner.lines)


def _informative(marks: Sequence[ToolUse], tool_uses: Sequence[ToolUse]) -> list[ToolUse]:
    """The marks that say most, without those that only repeat what a tool recorded."""
    marks = [
        mark for mark in marks if not any(mark.total == one.total and _within(mark, one) for one in tool_uses)
    ]
    kept = [mark for mark in marks if mark.tool in (SCAN, PICK)]
    if not any(mark.tool == PICK for mark in kept):
        kept += [mark for mark in marks if mark.tool == TEST]
    return kept or ([] if tool_uses else marks[-1:])


def _is_replaced(tool_use: ToolUse, later: Sequence[ToolUse]) -> bool:
    """Whether a later step narrowed these lines. One that found nothing counts only if it came next."""
    return any(
        other.narrows and _within(other, tool_use) and (other.lines or at == 0)
        for at, other in enumerate(later)
    )
