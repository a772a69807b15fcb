"""The ways of drafting an answer."""

from rlm.job.draft import Drafter
from rlm.job.job import Job
from rlm.modes.repl import repl_drafter


def drafter_for(job: Job) -> Drafter:
    """The drafter of the job's mode. The usual mode does not wait for the others' imports."""
    if job.settings.mode != "repl" and job.caller.profile.is_small:
        from rlm.modes.read import ReadingDrafter

        return ReadingDrafter(job)
    if job.settings.mode == "long-context":
        from rlm.modes.long_context import LongContextDrafter

        return LongContextDrafter(job)
    if job.settings.mode == "recursive":
        from rlm.modes.recursive import RecursiveDrafter

        return RecursiveDrafter(job)
    return repl_drafter(job)
