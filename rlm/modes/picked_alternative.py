"""The reading that a user picked among a held-back answer's alternatives."""

from rlm.job.draft import Draft
from rlm.job.job import Job, Offer
from rlm.repl.sandboxes import answer_text


class PickedAlternative:
    """Drafts the answer from a cell that has already run. The draft is reviewed like any other."""

    def __init__(self, job: Job, offer: Offer) -> None:
        self._job, self._offer = job, offer

    def draft(self) -> Draft:
        question, method, cell, query, warnings = self._offer
        self._job.conversation.settle(question, cell, query)
        value, cells = cell.result.value, list(self._job.conversation.cells)
        return Draft("answered", answer_text(value), value, cells, warnings=list(warnings), method=method)

    def revise(self, draft: Draft, objections: list[str]) -> Draft:
        return draft

    def first_prompt(self) -> str:
        return ""
