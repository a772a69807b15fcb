"""The code loop as a mode, and the child loops that its cells can start."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import JsonValue

from rlm.errors import BudgetExceeded, RLMError
from rlm.events import Emitter
from rlm.job.draft import Drafter
from rlm.job.job import Conversation, Job
from rlm.repl.loop import PythonDrafter
from rlm.repl.sandboxes import sandbox_for
from rlm.review.judge import Judgement, judge
from rlm.subcalls import host_functions
from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import Source

_FINISHED = ("answered", "not_found")


def repl_drafter(job: Job) -> Drafter:
    # A query cannot call the user's own tools.
    if not job.caller.profile.is_small or job.tools:
        return PythonDrafter(job, partial(functions_for, job))
    from rlm.small.drafter import VotingDrafter  # Slow to import, and only small models need it.

    return VotingDrafter(job, partial(functions_for, job))


def functions_for(job: Job, events: Emitter) -> Mapping[str, Callable[..., Any]]:
    """What a cell can call in the host, traced under `events`."""
    return host_functions(replace(job, events=events), partial(_run_child, job))


def _run_child(job: Job, question: str, text: str, events: Emitter) -> JsonValue:
    """The child sees only `text`, in a sandbox of its own, and draws on the same budget."""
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
        return _checked_value(child, job.conversation)


def _checked_value(child: Job, parent: Conversation) -> JsonValue:
    """The parent takes a child's answer as read from the text, so it must pass the same checks."""
    drafter = repl_drafter(child)
    draft = drafter.draft()
    can_revise = draft.status in _FINISHED and not draft.hold_reasons
    if can_revise and (faults := _faults(child, judge(child, draft))):
        draft = drafter.revise(draft, faults)
    if draft.status == "budget":
        raise BudgetExceeded(" ".join(draft.notes))
    if draft.status not in _FINISHED:
        raise RLMError(f"the child loop ended without an answer ({draft.status})")
    judgement = judge(child, draft)
    if faults := _faults(child, judgement):
        raise RLMError(f"the child loop's answer was refused: {' '.join(faults)}")
    parent.child_warnings += [finding.text for finding in judgement.findings]
    return draft.value


def _faults(child: Job, judgement: Judgement) -> list[str]:
    return [finding.objection for finding in judgement.findings if finding.holds_back(child.settings.strict)]
