"""Draft, verify and decide."""

from rlm.events import Decided
from rlm.job import Job
from rlm.modes import drafter_for
from rlm.records import Result
from rlm.review.policy import Verification, decide


def answer(job: Job) -> Result:
    """Answer the job's question. Text that the policy does not allow is only ever the result's `draft`."""
    draft = drafter_for(job).draft()
    if draft.status not in ("answered", "not_found"):
        verification = Verification(verdict="fail", findings=[f"The run ended as {draft.status}."])
    else:
        verification = Verification(verdict="partial" if draft.doubts else "pass", findings=draft.doubts)
    ruling = decide(verification)
    job.events.emit(Decided(**ruling._asdict()))
    allowed = ruling.decision == "allow" and draft.status == "answered"
    return Result(
        answer=draft.text if allowed else None,
        value=draft.value if allowed else None,
        status=draft.status,
        draft=None if allowed else draft.text,
        code="\n".join(cell.code for cell in draft.cells if not cell.result.error) or None,
        notes=draft.notes,
        usage=job.caller.budget.usage(),
        **ruling._asdict(),
    )
