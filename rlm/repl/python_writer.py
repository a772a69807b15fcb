"""Asks a model for the next cell of free Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rlm.errors import WindowOverflow
from rlm.events import Emitter
from rlm.job.job import Job
from rlm.models.protocol import Reply, Request
from rlm.models.window import prompt_tokens
from rlm.repl.history import History
from rlm.repl.prompt import feedback_text, first_messages, observation, output_room
from rlm.repl.reply import read_reply
from rlm.repl.shortening import head_and_tail
from rlm_sandbox import CellResult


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
        self._job, self._profile = job, job.caller.profile

    @cached_property
    def _history(self) -> History:
        return History(first_messages(self._job))

    def observe(self, result: CellResult, turns_left: int) -> None:
        """Show the model what came of its last cell."""
        room = output_room(self._profile, prompt_tokens(Request(self._history.messages())), turns_left)
        self._history.add("user", observation(result, self._profile, room))

    def next_cell(self, feedback: str, events: Emitter) -> Proposal:
        if feedback:
            self._history.add("user", feedback)
        reply = self._call(events)
        found = read_reply(reply.text)
        shown = head_and_tail(found.visible, 4 * self._profile.reply_tokens)
        self._history.add("assistant", shown or "(no reply)")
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
        limit = f"the limit of {self._profile.reply_tokens:,} tokens"
        when = "" if has_text else " while it was still reasoning"
        return f"The model's reply was cut at {limit}{when}: raise `reply_tokens` with --profile."

    def _call(self, events: Emitter) -> Reply:
        history, profile = self._history, self._profile
        while True:
            request = Request(history.messages(), profile.reply_tokens, profile.temperature, fixed_messages=1)
            try:
                return self._job.caller.call(request, "turn", events, sub_call=self._job.depth > 0)
            except WindowOverflow:
                if not (history.forget_oldest() or history.shorten()):
                    raise
