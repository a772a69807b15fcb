"""Chooses the ways in which a small model tries a question, and makes a draft of what they agree on."""

from collections.abc import Iterator, Sequence

from rlm.errors import BudgetExceeded
from rlm.events import Artifact
from rlm.job.draft import Draft
from rlm.job.job import Job, Offer
from rlm.records import DISAGREEMENT, Alternative
from rlm.repl.cells import HostFunctions
from rlm.repl.prompt import transcript
from rlm.repl.sandboxes import answer_text
from rlm.small.candidates import Candidate, Vote, group_by_result, representative, vote_among
from rlm.small.reading.reader import WAY as READING
from rlm.small.trials import Trials
from rlm.small.ways import Ways

SHOWN_ALTERNATIVES = 4


class VotingDrafter:
    """Tries one way after another, until enough of one's candidates agree."""

    def __init__(self, job: Job, host_functions: HostFunctions) -> None:
        self._trials = Trials(job, host_functions)
        self._ways = Ways(self._trials)

    def first_prompt(self) -> str:
        return transcript(self._ways.first_request().messages)

    def draft(self) -> Draft:
        return decided(self._trials, self._ways.rounds())

    def revise(self, draft: Draft, objections: list[str]) -> Draft:
        """The draft as it is: told of a fault, a small model mostly repeats itself."""
        return draft


def decided(trials: Trials, rounds: Iterator[list[Candidate]], notes: Sequence[str] = ()) -> Draft:
    """Vote on one round after another, until enough candidates agree on a value."""
    job, threshold = trials.job, trials.job.caller.profile.agreement
    found: list[Vote] = []
    absent: list[Vote] = []
    try:
        for vote in filter(None, map(vote_among, rounds)):
            if vote.group[0].is_absent:
                absent.append(vote)
                continue
            found.append(vote)
            if vote.share >= threshold:
                break
    except BudgetExceeded as reached:
        return Draft("budget", notes=[*notes, str(reached)])
    # "Not there" does not outweigh what another way has found.
    share, group = max(found, key=lambda vote: vote.share) if found else _absence(absent, trials.tried)
    draft = _draft(trials, group, is_agreed=share >= threshold)
    draft.notes += notes
    record = {"agreement": share, "candidates": [each.record() for each in trials.tried]}
    job.events.emit(Artifact.model_validate({"name": "candidates", "data": record}))
    return draft


def _absence(votes: Sequence[Vote], tried: Sequence[Candidate]) -> Vote:
    """The vote for "not there", which is only as sure as its least sure way. It may be empty."""
    readings = [each for each in tried if each.way == READING]
    # Only a reading can tell that a text holds no answer, whatever a query has said of its tables.
    if readings and not any(each.is_absent for each in readings):
        return Vote(0.0, [])
    # A model that has found figures to calculate with has found something, whatever other passages lack.
    if readings and readings[0].is_calculation:
        return Vote(0.0, [])
    return min(votes, key=lambda vote: vote.share, default=Vote(0.0, []))


def _draft(trials: Trials, group: Sequence[Candidate], is_agreed: bool) -> Draft:
    job = trials.job
    if not group:
        faults = list(dict.fromkeys(each.fault for each in trials.tried if each.fault))
        return Draft("stuck", hold_reasons=faults[:1] or ["The files hold no text to read."])
    leader = representative(group)
    draft = Draft("not_found", method=leader.method, warnings=[*leader.warnings, *leader.doubts])
    if leader.cell:
        draft.status, draft.value, draft.text = "answered", leader.value, answer_text(leader.value)
        draft.cells = [*job.conversation.cells, leader.cell]
    if not is_agreed:
        draft.hold_reasons.append(DISAGREEMENT)
    elif leader.hold_reason:
        draft.hold_reasons.append(leader.hold_reason)
    elif leader.ends_in_tie:
        # Where a small model's ranking ends in a tie, it has mostly ranked by the wrong thing.
        draft.hold_reasons.append("The result is only one of several that tie.")
    else:
        job.conversation.settle(job.question, leader.cell, leader.precedent)
        return draft
    _offer_alternatives(trials, draft, leader)
    return draft


def _offer_alternatives(trials: Trials, draft: Draft, leader: Candidate) -> None:
    """Let the user pick among the different results of a held-back answer, the leader's first."""
    job, groups = trials.job, group_by_result([leader, *trials.tried])
    groups.sort(key=lambda group: group[0] is not leader)
    results = [(first, first.cell) for first, *_ in groups if first.cell][:SHOWN_ALTERNATIVES]
    draft.alternatives = [
        Alternative(value=each.value, method=each.method, code=cell.code) for each, cell in results
    ]
    job.conversation.offered = [
        Offer(job.question, each.method, cell, each.precedent, [*each.warnings, *each.doubts])
        for each, cell in results
    ]
