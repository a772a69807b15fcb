"""Draft, verify, revise once if needed, verify again, and decide: the same for every mode."""

from typing import NamedTuple

from rlm.draft import Draft
from rlm.errors import BudgetExceeded
from rlm.events import Artifact, Decided
from rlm.job import Job
from rlm.modes import drafter_for
from rlm.records import Result, Status
from rlm.review.checks import check
from rlm.review.evidence import Proof
from rlm.review.policy import Verification, decide
from rlm.review.verifier import verify

_UNANSWERED: dict[Status, str] = {
    "max_turns": "The turns ran out before there was an answer.",
    "stuck": "The model made no progress towards an answer.",
    "budget": "A limit of the run was reached.",
}
_WEAKLY_READ = "A small model wrote this, and may cite real lines that are not the right ones."


class _Reviewed(NamedTuple):
    status: Status
    draft: Draft
    verification: Verification
    proof: Proof


def answer(job: Job) -> Result:
    """Answer the job's question. Text that the policy does not allow is only ever the result's `draft`."""
    first_cell = len(job.conversation.cells)
    drafter = drafter_for(job)
    best = _unanswered(Draft("budget"))
    try:
        # If the budget runs out during the review, this is what is left.
        best = _unanswered(drafter.draft(), "budget")
        best = _review(job, best.draft, first_cell, round_number=1)
        if _worth_revising(best):
            revised = drafter.revise(best.draft, decide(best.verification).reasons)
            second = _review(job, revised, first_cell, round_number=2)
            if revised.status == "budget":
                best = _out_of_budget(best, revised.notes)
            elif revised.status not in _UNANSWERED:
                best = second
    except BudgetExceeded as reached:
        best = _out_of_budget(best, [str(reached)])
    return _result(job, best)


def _review(job: Job, draft: Draft, first_cell: int, round_number: int) -> _Reviewed:
    if draft.status in _UNANSWERED:
        reviewed = _unanswered(draft)
    else:
        verification, proof, absent = check(job, draft, first_cell)
        reviewed = _Reviewed("not_found" if absent else "answered", draft, verification, proof)
    events = job.events.span("review", str(round_number))
    citations = [citation.model_dump() for citation in draft.citations]
    shown = {"status": draft.status, "text": draft.text, "value": draft.value, "code": reviewed.proof.code}
    events.emit(
        Artifact.model_validate(
            {"name": "draft", "data": {"round": round_number, "citations": citations, **shown}}
        )
    )
    if reviewed.status == "answered" and draft.text and (job.settings.verify or job.settings.verifier_model):
        opinion = verify(job, draft.text, reviewed.proof, events)
        reviewed = reviewed._replace(verification=reviewed.verification.joined(opinion))
    events.emit(
        Artifact(name="verification", data={"round": round_number, **reviewed.verification.model_dump()})
    )
    return reviewed


def _worth_revising(reviewed: _Reviewed) -> bool:
    """Another draft mends neither a broken verifier nor a doubt that the drafter has of itself."""
    if (
        reviewed.status in _UNANSWERED
        or reviewed.draft.doubts
        or reviewed.verification.verdict == "unreadable"
    ):
        return False
    return decide(reviewed.verification).decision != "allow"


def _unanswered(draft: Draft, status: Status | None = None) -> _Reviewed:
    status = status or draft.status
    return _Reviewed(
        status, draft, Verification(verdict="fail", findings=[_UNANSWERED[status], *draft.doubts]), Proof()
    )


def _out_of_budget(best: _Reviewed, notes: list[str]) -> _Reviewed:
    best.draft.notes += notes
    if best.status == "budget":
        return best
    return best._replace(
        status="budget", verification=_unanswered(Draft("budget")).verification.joined(best.verification)
    )


def _result(job: Job, reviewed: _Reviewed) -> Result:
    status, draft, verification, proof = reviewed
    ruling = decide(verification)
    job.events.emit(Decided(**ruling._asdict()))
    allowed = ruling.decision == "allow"
    answered = allowed and status == "answered"
    is_weakly_read = answered and job.settings.mode != "repl" and job.caller.profile.writer == "guided"
    return Result(
        answer=draft.text if answered else None,
        value=draft.value if answered else None,
        # That the files lack the answer is a claim too, and is not made unless it is allowed.
        status="stuck" if status == "not_found" and not allowed else status,
        draft=None if allowed else draft.text,
        method=draft.method or proof.method,
        evidence=list(proof.evidence),
        evidence_count=proof.total,
        code=proof.code,
        notes=[*draft.notes, *proof.notes, *([_WEAKLY_READ] if is_weakly_read else [])],
        warnings=draft.warnings,
        alternatives=[] if allowed else draft.alternatives,
        usage=job.caller.budget.usage(),
        **ruling._asdict(),
    )
