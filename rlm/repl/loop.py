"""Ask for a cell, heal it, run it, feed the outcome back, until there is an answer."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rlm.errors import BudgetExceeded
from rlm.events import Emitter, Feedback, Repair, SandboxStarted
from rlm.job.draft import Cell, Draft
from rlm.job.job import Job
from rlm.records import Status
from rlm.repl.absent import says_absent
from rlm.repl.cells import HostFunctions, run_cell
from rlm.repl.heal import heal
from rlm.repl.prompt import feedback_text, first_messages, transcript
from rlm.repl.python_writer import PythonWriter
from rlm.repl.sandboxes import answer_text
from rlm.repl.shortening import head_and_tail

# This many turns in a row that bring nothing new end the run.
MAX_IDLE_TURNS = 3
DRAFT_CHARS = 1000


class PythonDrafter:
    """The turns of one question. `host_functions` gives a cell's sub-calls, traced under its turn."""

    def __init__(self, job: Job, host_functions: HostFunctions) -> None:
        self._job = job
        self._writer = PythonWriter(job)
        self._host_functions = host_functions
        self._last_cell: Cell | None = None
        self._seen: set[object] = set()
        self._idle_turns = 0
        self._feedback: list[str] = []
        self._why_no_code: list[str] = []
        self._best_answer: str | None = None
        self._best_output: str | None = None
        self._turns_left = job.settings.limits.max_turns

    def first_prompt(self) -> str:
        return transcript(first_messages(self._job))

    def revise(self, draft: Draft, objections: list[str]) -> Draft:
        """A revision goes on in the same conversation, with the turns that are left."""
        if not self._turns_left:
            return draft
        self._feedback = []
        self._tell(feedback_text("revise", objections=objections), self._job.events)
        self._idle_turns = MAX_IDLE_TURNS - 2
        return self.draft()

    def draft(self) -> Draft:
        """Take turns until there is an outcome."""
        try:
            while self._turns_left:
                if draft := self._turn():
                    return draft
                if self._idle_turns >= MAX_IDLE_TURNS:
                    return self._unanswered("stuck", self._why_no_code)
        except BudgetExceeded as reached:
            return self._unanswered("budget", notes=[str(reached)])
        return self._unanswered("max_turns", self._why_no_code)

    def _turn(self) -> Draft | None:
        self._turns_left -= 1
        events = self._job.events.span("turn", str(self._job.settings.limits.max_turns - self._turns_left))
        if not self._turns_left and self._last_cell:
            self._feedback.append(feedback_text("last_turn"))
        feedback, self._feedback = "\n".join(self._feedback), []
        proposal = self._writer.next_cell(feedback, events)
        self._why_no_code = list(proposal.why_no_code)
        if proposal.code is None:
            self._idle_turns += 1
            self._best_output = proposal.prose or self._best_output
            self._tell(proposal.problem, events)
            return None
        functions = self._host_functions(events)
        code, problem = self._prepare(proposal.code, functions, events)
        if problem:
            self._tell(problem, events)
            self._note_progress(code, events)
            return None
        return self._outcome(self._execute(code, functions, events), events)

    def _prepare(self, code: str, functions: Mapping[str, object], events: Emitter) -> tuple[str, str | None]:
        """The code to run, and the reason not to, if there is one."""
        sandbox, problem = self._job.sandbox, None
        sandbox.start()
        if not self._seen:
            events.emit(SandboxStarted(walls=sandbox.walls))
        if self._job.settings.heal:
            earlier = [cell.code for cell in self._job.conversation.cells if not cell.result.error]
            code, repairs, problem = heal(code, {*sandbox.names, *functions}, earlier)
            for repair in repairs:
                events.emit(Repair(text=repair))
        last = self._last_cell
        if last and last.code == code and "TimeoutError" in str(last.result.error):
            problem = feedback_text("too_slow")
        return code, problem

    def _execute(self, code: str, functions: Mapping[str, Callable[..., Any]], events: Emitter) -> Cell:
        cell = self._last_cell = run_cell(self._job, code, functions, events)
        self._job.conversation.cells.append(cell)
        if not cell.result.final:
            self._job.caller.budget.check()
        self._writer.observe(cell.result, self._turns_left)
        return cell

    def _outcome(self, cell: Cell, events: Emitter) -> Draft | None:
        result = cell.result
        if result.final and not result.error:
            cells = list(self._job.conversation.cells)
            if result.value is None or says_absent(cell, self._job.corpus):
                return Draft("not_found", cells=cells)
            self._best_answer = answer_text(result.value)
            return Draft("answered", self._best_answer, result.value, cells, saw_its_citations=False)
        if result.stdout.strip() and not result.error:
            self._best_output = result.stdout.strip()
        self._note_progress((cell.code, result.stdout, result.error), events)
        return None

    def _note_progress(self, outcome: object, events: Emitter) -> None:
        if outcome in self._seen:
            self._idle_turns += 1
            self._tell(feedback_text("repeated"), events)
        else:
            self._idle_turns = 0
            self._seen.add(outcome)

    def _tell(self, text: str | None, events: Emitter) -> None:
        if text:
            self._feedback.append(text)
            events.emit(Feedback(text=text))

    def _unanswered(
        self, status: Status, hold_reasons: Sequence[str] = (), notes: Sequence[str] = ()
    ) -> Draft:
        text = self._best_answer or (self._best_output and head_and_tail(self._best_output, DRAFT_CHARS))
        cells = list(self._job.conversation.cells)
        return Draft(status, text, cells=cells, hold_reasons=list(hold_reasons), notes=list(notes))
