"""Runs a trace again with its recorded replies in place of the models."""

import json
import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rlm.api import Session
from rlm.config.loading import load_settings
from rlm.config.options import Settings
from rlm.errors import RLMError
from rlm.events import Listener, ModelCall, Notice
from rlm.lab.folder import DocumentRecord, documents_of
from rlm.lab.storage import format_errors
from rlm.lab.traces import Run
from rlm.models.abilities import Abilities
from rlm.models.failures import FatalModelError
from rlm.models.protocol import Reply, Request
from rlm.records import Result
from rlm.testing import ScriptedModel

_OUTCOME = ("status", "decision", "answer", "value")


PROMPTS_CHANGED = (
    "The trace has no reply for today's prompts, since the files or the version of rlm have changed. "
    "Its code runs again in the recorded order and is checked, but the verifier's call is not repeated."
)


class UnknownPrompt(FatalModelError):
    """The trace holds no call with this prompt."""


class Replayed(NamedTuple):
    """`changed` names the fields in which `result` differs from the recorded one."""

    result: Result
    changed: list[str]


class RecordedModel:
    """Finds a reply by its prompt, since concurrent calls come in no fixed order."""

    def __init__(self, name: str, calls: Iterable[ModelCall], abilities: Abilities) -> None:
        self.name = name
        self._abilities = abilities
        self._lock = threading.Lock()
        self._calls: dict[str, deque[ModelCall]] = defaultdict(deque)
        for call in calls:
            self._calls[_key(call.messages)].append(call)

    def abilities(self) -> Abilities:
        return self._abilities

    def complete(self, request: Request) -> Reply:
        with self._lock:
            calls = self._calls.get(_key(request.messages))
            if not calls:
                raise UnknownPrompt(
                    "The replay came to a prompt that the trace has no reply for: "
                    "that call never finished, or the files or the version of rlm have changed."
                )
            return _reply(calls.popleft())


def _reply(call: ModelCall) -> Reply:
    return Reply(
        call.reply,
        "stop" if call.finish_reason == "stop" else "length",
        call.input_tokens,
        call.output_tokens,
        call.cached_tokens,
        call.cost,
        call.odds,
        tuple(call.others),
        call.probability,
    )


def _key(messages: object) -> str:
    return json.dumps(messages, sort_keys=True)


def replay(
    runs: Sequence[Run], paths: Sequence[Path], documents: list[DocumentRecord] | None, on_event: Listener
) -> list[Replayed]:
    """The new result of each run. Code runs in the sandbox again, and the checks are made again."""
    settings, models = _setup(runs)
    try:
        with Session(paths, on_event=on_event, settings=settings, **models) as session:
            if documents is not None and documents_of(session.corpus) != documents:
                raise RLMError("The corpus has changed since the run: give the original files with --corpus.")
            return [_ask(session, run, (*_OUTCOME, "draft", "evidence")) for run in runs]
    except UnknownPrompt:
        if not all(_turns(run, settings) for run in runs):
            raise
    on_event(Notice(text=PROMPTS_CHANGED))
    # Code means the same under any prompt. A sub-call's reply does not, so it is still found by its prompt.
    settings, models = _setup(runs)
    writer = ScriptedModel([turn for run in runs for turn in _turns(run, settings)])
    models |= {"model": writer, "sub_model": models.get("sub_model", models["model"])}
    settings = settings.model_copy(update={"profile": "general", "verify": False})
    with Session(paths, on_event=on_event, settings=settings, **models) as session:
        # Versions differ in the lines that they cite.
        return [_ask(session, run, _OUTCOME) for run in runs]


def _ask(session: Session, run: Run, compared: Sequence[str]) -> Replayed:
    old, new = run.result, session.ask(run.started.question)
    return Replayed(new, [name for name in compared if old and getattr(old, name) != getattr(new, name)])


def _turns(run: Run, settings: Settings) -> list[str | Reply]:
    """Replies that reproduce the run's answer whatever the prompts are. Empty if there are none."""
    if run.started.mode != "repl" or not run.result or run.result.answer is None:
        return []
    if settings.verify and len(run.artifacts("draft")) > 1:
        return []  # Without the verifier, the draft that it refused would be the answer.
    steps = [child.event for node in run.tree() for child in node.children]
    turns = [step for step in steps if isinstance(step, ModelCall) and step.purpose == "turn"]
    if turns:
        return list(map(_reply, turns))
    # A small model's replies depend on their prompts, so replay the code that was built from them.
    return [f"````python\n{run.result.code}\n````"] if run.result.code else []


def _setup(runs: Sequence[Run]) -> tuple[Settings, dict[str, Any]]:
    """The recorded settings, and a recorded model for each role."""
    started = runs[0].started
    with format_errors("The trace's settings"):
        recorded = Settings.model_validate(started.settings)
        abilities = {name: Abilities.model_validate(each) for name, each in started.abilities.items()}
    calls = [call for run in runs for call in run.calls]
    names = {
        "model": started.model,
        "sub_model": recorded.sub_model,
        "verifier_model": recorded.verifier_model,
    }
    models = {
        role: RecordedModel(name, calls, abilities.get(name, Abilities()))
        for role, name in names.items()
        if name and (role == "model" or name != recorded.model)
    }
    # A trace is untrusted: it may name no model, server or file to write, nor waive the user's confinement.
    own = {
        "trace": None,
        "cache": False,
        "api_base": None,
        "require_isolation": load_settings().require_isolation,
        "limits": recorded.limits.model_copy(update={"max_cost": None, "deadline": None}),
    }
    return recorded.model_copy(update=dict.fromkeys(names) | own), models
