"""The ways of drafting an answer."""

from rlm.draft import Drafter
from rlm.job import Job
from rlm.modes.repl import ReplDrafter


def drafter_for(job: Job) -> Drafter:
    """The drafter of the job's mode."""
    return ReplDrafter(job)
