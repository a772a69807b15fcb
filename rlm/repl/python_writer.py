"""Asks a model for the next cell of free Python."""

from collections.abc import Sequence
from dataclasses import dataclass

from rlm.errors import WindowOverflow
from rlm.events import Emitter
from rlm.job.draft import Cell
from rlm.job.job import Job
from rlm.models.protocol import Reply, Request
from rlm.models.window import prompt_tokens
from rlm.repl.history import History
from rlm.repl.prompt import feedback_text, first_messages, observation, output_room
from rlm.repl.reply import read_reply
from rlm.repl.shortening import head_and_tail


@dataclass(frozen=True)
class Proposal:
    """Code to run, or else the `problem` that the writer should hear of in its next turn."""

    code: str | None = None
    problem: str | None = None
    # For the user, if the run ends here.
    why_no_code: Sequence[str] = ()
    # Words that came instead of code: the draft, if nothing better follows.
    prose: str | None = None


class PythonWriter:
    """One model call a turn."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._history: History | None = None
        self._cells_seen = self._turns = 0
        self._last_reply: str | None = None

    def first_prompt(self) -> str:
        return "\n\n".join(
            f"[{message['role']}]\n{message['content']}" for message in first_messages(self._job)
        )

    def next_cell(self, cells: Sequence[Cell], feedback: str | None, events: Emitter) -> Proposal:
        history = self._history = self._history or History(first_messages(self._job))
        self._catch_up(history, cells, feedback)
        self._turns += 1
        reply = self._call(history, events)
        found = read_reply(reply.text)
        self._last_reply = (
            head_and_tail(found.visible, 4 * self._job.caller.profile.reply_tokens) or "(no reply)"
        )
        if reply.finish_reason == "length":
            return Proposal(
                problem=feedback_text("cut_off"), why_no_code=[self._limit_reached(bool(found.visible))]
            )
        if found.cut_off:
            return Proposal(problem=feedback_text("cut_off"))
        if found.code:
            return Proposal(found.code)
        return Proposal(problem=feedback_text("no_code" if found.visible else "empty"), prose=found.visible)

    def _limit_reached(self, has_text: bool) -> str:
        limit = f"the limit of {self._job.caller.profile.reply_tokens:,} tokens"
        when = "" if has_text else " while it was still reasoning"
        return f"The model's reply was cut at {limit}{when}: raise `reply_tokens` with --profile."

    def _catch_up(self, history: History, cells: Sequence[Cell], feedback: str | None) -> None:
        if self._last_reply:
            history.add("assistant", self._last_reply)
        for cell in cells[self._cells_seen :]:
            profile, used = self._job.caller.profile, prompt_tokens(Request(history.messages()))
            room = output_room(profile, used, self._job.settings.limits.max_turns - self._turns)
            history.add("user", observation(cell.result, profile, room))
        if feedback:
            history.add("user", feedback)
        self._cells_seen, self._last_reply = len(cells), None

    def _call(self, history: History, events: Emitter) -> Reply:
        caller = self._job.caller
        while True:
            request = Request(
                history.messages(),
                max_tokens=caller.profile.reply_tokens,
                temperature=caller.profile.temperature,
                fixed_messages=1,
            )
            try:
                return caller.call(request, "turn", events, sub_call=self._job.depth > 0)
            except WindowOverflow:
                if not (history.forget_oldest() or history.shorten()):
                    raise
