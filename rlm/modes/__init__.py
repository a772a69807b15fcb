"""The ways of drafting an answer."""

from collections.abc import Callable

from rlm.draft import Drafter
from rlm.job import Job
from rlm.modes.long_context import LongContextDrafter
from rlm.modes.recursive import RecursiveDrafter
from rlm.modes.repl import ReplDrafter
from rlm.records import Mode

_DRAFTERS: dict[Mode, Callable[[Job], Drafter]] = {
    "repl": ReplDrafter,
    "long-context": LongContextDrafter,
    "recursive": RecursiveDrafter,
}


def drafter_for(job: Job) -> Drafter:
    """The drafter of the job's mode."""
    return _DRAFTERS[job.settings.mode](job)
