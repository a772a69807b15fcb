"""The code loop as a mode, and the child loops that its cells can start."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from rlm.draft import Draft
from rlm.errors import BudgetExceeded, RLMError
from rlm.events import Emitter
from rlm.job import Conversation, Job
from rlm.repl.cells import sandbox_for
from rlm.repl.loop import Loop
from rlm.repl.prompt import feedback_text
from rlm.repl.writer import CellWriter, FreeWriter
from rlm.subcalls import host_functions
from rlm_tools.corpus import Corpus
from rlm_tools.source import Source


class ReplDrafter:
    """A revision goes on in the same conversation, with the turns that are left."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._writer = _writer_for(job)
        self._loop = Loop(job, self._writer, self._host_functions)
        self._children: dict[tuple[str, str], JsonValue] = {}

    def draft(self) -> Draft:
        return self._loop.run()

    def revise(self, draft: Draft, objections: list[str]) -> Draft:
        if not self._loop.turns_left:
            return draft
        return self._loop.run(feedback_text("revise", objections=objections))

    def first_prompt(self) -> str:
        return self._writer.first_prompt()

    def _host_functions(self, events: Emitter) -> Mapping[str, Callable[..., Any]]:
        return host_functions(replace(self._job, events=events), self._run_child)

    def _run_child(self, question: str, text: str, events: Emitter) -> JsonValue:
        """The child sees only `text`, in a sandbox of its own, and draws on the same budget."""
        job = self._job
        corpus = Corpus([Source("text", text.replace("\r\n", "\n").encode(errors="replace"))])
        with sandbox_for(corpus, job.settings) as sandbox:
            child = replace(
                job,
                question=question,
                corpus=corpus,
                events=events,
                caller=job.sub_caller,
                sandbox=sandbox,
                schema=None,
                schema_class=None,
                depth=job.depth + 1,
                conversation=Conversation(),
            )
            draft = ReplDrafter(child).draft()
        if draft.status == "budget":
            raise BudgetExceeded(" ".join(draft.notes))
        if draft.status not in ("answered", "not_found") or draft.doubts:
            raise RLMError(
                f"The child loop found no answer that holds: {' '.join(draft.doubts) or draft.status}"
            )
        return draft.value


def _writer_for(job: Job) -> CellWriter:
    free = FreeWriter(job)
    # Guided cells give plain values and know none of the user's tools.
    if job.caller.profile.writer == "free" or job.schema or job.tools:
        return free
    from rlm.repl.guided import GuidedWriter

    return GuidedWriter(job, free)
