"""Runs a trace again with its recorded replies in place of the models."""

import json
import threading
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rlm.api import Session
from rlm.config.loading import load_settings
from rlm.config.options import Settings
from rlm.errors import RLMError
from rlm.events import Listener, ModelCall
from rlm.lab.folder import DocumentRecord, documents_of
from rlm.lab.storage import format_errors
from rlm.lab.traces import Run
from rlm.models.abilities import Abilities
from rlm.models.failures import Hopeless
from rlm.models.protocol import Reply, Request
from rlm.records import Result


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
                raise Hopeless(
                    "The replay came to a prompt that the trace has no reply for: "
                    "that call never finished, or the files or the version of rlm have changed."
                )
            call = calls.popleft()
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
) -> list[Result]:
    """The new result of each run. Code runs in the sandbox again, and the checks are made again."""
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
    models: dict[str, Any] = {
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
    }
    limits = recorded.limits.model_copy(update={"max_cost": None, "deadline": None})
    settings = recorded.model_copy(update={**dict.fromkeys(names), **own, "limits": limits})
    with Session(paths, on_event=on_event, settings=settings, **models) as session:
        if documents is not None and documents_of(session.corpus) != documents:
            raise RLMError("The corpus has changed since the run: give the original files with --corpus.")
        return [session.ask(run.started.question) for run in runs]


def changed_fields(old: Result, new: Result) -> list[str]:
    compared = ("status", "decision", "answer", "value", "draft", "evidence")
    return [name for name in compared if getattr(old, name) != getattr(new, name)]
