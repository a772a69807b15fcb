"""The way behind the seam "write the next cell" that builds it from a small model's choices."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from rlm.draft import Cell
from rlm.english.question import Question
from rlm.events import Emitter
from rlm.job import Job
from rlm.repl.guided.chooser import Chooser, NoChoice, Previewer
from rlm.repl.guided.program import Plan
from rlm.repl.guided.routes import best_plan
from rlm.repl.writer import CellWriter, Proposal
from rlm_tools.touch import ToolWarning

FREE_TURNS = 2
MAX_QUESTION_WORDS = 150
_UNGUIDED = "No guided program fits, and a small model's free code is mostly wrong: try a larger --model."

# Programs are tried out in the host. The sandbox reports the same warnings when the cell runs.
warnings.filterwarnings("ignore", category=ToolWarning)


class GuidedWriter:
    """Proposes one planned cell. Where nothing could be planned, `fallback` writes drafts."""

    def __init__(self, job: Job, fallback: CellWriter) -> None:
        self._job, self._fallback = job, fallback
        self._plan: Plan | None = None
        self._free_turns = 0

    def first_prompt(self) -> str:
        previewer = Previewer(self._job, Emitter())
        plan = self._planned(previewer)
        return previewer.prompt or plan.code or self._fallback.first_prompt()

    def next_cell(self, cells: Sequence[Cell], feedback: str | None, events: Emitter) -> Proposal:
        if self._plan is None:
            self._plan = self._planned(Chooser(self._job, events))
            if self._plan.code:
                return Proposal(self._plan.code, doubts=self._plan.doubts)
        if self._plan.is_hopeless:
            return Proposal(give_up=True, doubts=self._plan.doubts)
        if self._plan.code:
            # Asked again, the model would choose the same.
            error = cells[-1].result.error if cells else None
            reason = (
                error.strip().splitlines()[-1].partition(": ")[2]
                if error
                else feedback or "The program found no answer."
            )
            return Proposal(give_up=True, doubts=[*self._plan.doubts, reason])
        doubts = [*self._plan.doubts, _UNGUIDED]
        self._free_turns += 1
        if self._free_turns > FREE_TURNS:
            return Proposal(give_up=True, doubts=doubts)
        return replace(self._fallback.next_cell(cells, feedback, events), doubts=doubts)

    def _planned(self, chooser: Chooser) -> Plan:
        question = Question(self._job.question)
        if not question.asked or len(question.words) > MAX_QUESTION_WORDS:
            return Plan()
        try:
            return best_plan(question, self._job.corpus, chooser)
        except NoChoice:
            return Plan()
        except (LookupError, ValueError) as error:
            # The tools refuse in this way what they cannot do, such as reading a ragged table.
            return Plan(doubts=(f"A guided program could not be built: {error}",))
