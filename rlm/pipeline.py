"""Draft, judge, revise while that can help, and decide: the same for every mode."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from rlm.errors import BudgetExceeded
from rlm.events import Artifact, Decided
from rlm.job.draft import Draft, Drafter
from rlm.job.job import Job
from rlm.modes import drafter_for
from rlm.records import Result, Status
from rlm.review.judge import Judgement, judge
from rlm.review.policy import Ruling, Verification, decide
from rlm.review.verifier import verify

_UNANSWERED: dict[Status, str] = {
    "max_turns": "The turns ran out before there was an answer.",
    "stuck": "The model made no progress towards an answer.",
    "budget": "A limit of the run was reached.",
}


class _Reviewed(NamedTuple):
    """`opinion` is the model verifier's part of `verification`."""

    round: int
    draft: Draft
    judgement: Judgement
    verification: Verification
    opinion: Verification = Verification()

    @property
    def ruling(self) -> Ruling:
        return decide(self.verification, self.draft.text)

    @property
    def allowed(self) -> bool:
        return self.ruling.decision == "allow"


def answer(job: Job, drafter: Drafter | None = None) -> Result:
    """Answer the job's question. Text that the policy does not allow is only ever the result's `draft`."""
    first_cell = len(job.conversation.cells)
    drafter = drafter or drafter_for(job)
    best = _unanswered(Draft("budget"), 1)
    try:
        draft = drafter.draft()
        # If the budget runs out during the review, the result still carries this draft.
        best = _unanswered(replace(draft, status="budget"), 1)
        best = _review(job, draft, first_cell, 1)
        for revision in _revisions(job, drafter, best, first_cell):
            if revision.draft.status == "budget":
                raise BudgetExceeded(" ".join(revision.draft.notes))
            # A revision that is held back never replaces an allowed answer.
            if revision.draft.status not in _UNANSWERED and (revision.allowed or not best.allowed):
                best = revision
    except BudgetExceeded as reached:
        best = _out_of_budget(best, str(reached))
    return _result(job, best)


def _revisions(job: Job, drafter: Drafter, latest: _Reviewed, first_cell: int) -> Iterator[_Reviewed]:
    """The reviewed revisions. The repl mode goes on while there are new objections; others revise once."""
    told: set[str] = set()
    for round_number in count(2):
        objections = _objections(job, latest)
        if objections.keys() <= told:
            return
        told.update(objections)
        revised = drafter.revise(latest.draft, list(objections.values()))
        if revised is latest.draft:
            return
        latest = _review(job, revised, first_cell, round_number)
        yield latest
        if job.settings.mode != "repl":
            return


def _objections(job: Job, reviewed: _Reviewed) -> dict[str, str]:
    """The objections to send back, keyed to spot repeats. Warnings with the same advice share a key."""
    draft = reviewed.draft
    # Revising cannot fix an unreadable verifier reply, or a draft that its own drafter held back.
    if draft.status in _UNANSWERED or draft.hold_reasons or reviewed.verification.verdict == "unreadable":
        return {}
    objections: dict[str, str] = {}
    for finding in reviewed.judgement.findings:
        text = finding.objection if draft.cells else finding.text
        if finding.holds_back(job.settings.strict):
            objections[finding.text] = text
        elif finding.advice:
            objections[finding.advice] = f"{objections.get(finding.advice, '')} {text}".strip()
    if reasons := decide(reviewed.opinion, draft.text).reasons:
        objections["verifier"] = " ".join(reasons)
    return objections


def _review(job: Job, draft: Draft, first_cell: int, round_number: int) -> _Reviewed:
    if draft.status in _UNANSWERED:
        reviewed = _unanswered(draft, round_number)
    else:
        judgement = judge(job, draft, first_cell)
        verification = Verification.of(judgement.findings, draft.text, job.settings.strict)
        reviewed = _Reviewed(round_number, draft, judgement, verification)
    events, proof = job.events.span("review", str(round_number)), reviewed.judgement.proof
    citations = [citation.model_dump() for citation in draft.citations]
    content = {"status": draft.status, "text": draft.text, "value": draft.value, "code": proof.code}
    data = {"round": round_number, "citations": citations, **content}
    events.emit(Artifact.model_validate({"name": "draft", "data": data}))
    use_verifier = job.settings.verify or job.settings.verifier_model or job.verifier_caller is not job.caller
    if use_verifier and draft.status == "answered" and draft.text and reviewed.verification.verdict != "fail":
        opinion = verify(job, draft.text, proof, events)
        reviewed = reviewed._replace(verification=reviewed.verification.joined(opinion), opinion=opinion)
    verdict = {"round": round_number, **reviewed.verification.model_dump()}
    events.emit(Artifact(name="verification", data=verdict))
    return reviewed


def _unanswered(draft: Draft, round_number: int) -> _Reviewed:
    verification = Verification(verdict="fail", findings=[_UNANSWERED[draft.status], *draft.hold_reasons])
    return _Reviewed(round_number, draft, Judgement([]), verification)


def _out_of_budget(best: _Reviewed, note: str) -> _Reviewed:
    best.draft.notes.append(note)
    if best.allowed or best.draft.status == "budget":
        return best
    verification = _unanswered(Draft("budget"), best.round).verification.joined(best.verification)
    return best._replace(draft=replace(best.draft, status="budget"), verification=verification)


def _result(job: Job, reviewed: _Reviewed) -> Result:
    draft, judgement, ruling = reviewed.draft, reviewed.judgement, reviewed.ruling
    job.events.emit(Decided(round=reviewed.round, **ruling._asdict()))
    proof, allowed = judgement.proof, reviewed.allowed
    answered = allowed and draft.status == "answered"
    return Result(
        answer=judgement.text if answered else None,
        value=draft.value if answered else None,
        # "Not found" is a claim too, so it is reported only if the policy allows it.
        status="stuck" if draft.status == "not_found" and not allowed else draft.status,
        draft=None if allowed else draft.text,
        method=draft.method or proof.method,
        evidence=list(proof.evidence),
        evidence_count=proof.total,
        sentences=proof.sentences() if answered and isinstance(draft.value, str) else [],
        code=proof.code,
        notes=draft.notes,
        warnings=[finding.text for finding in judgement.findings if finding.is_warning],
        alternatives=[] if allowed else draft.alternatives,
        usage=job.caller.budget.usage(),
        **ruling._asdict(),
    )
