"""The one event stream behind progress, `--verbose`, traces and MCP.

Only `ModelCall` carries tokens, so nothing is counted twice.
"""

import itertools
import threading
import time
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from rlm.records import Decision, Result

TRACE_VERSION = 1


class BaseEvent(BaseModel):
    """`parent` is the id of the `Span` that the event belongs to; `time` is seconds since the epoch."""

    id: int = 0
    parent: int | None = None
    time: float = 0.0


class RunStarted(BaseEvent):
    type: Literal["run_started"] = "run_started"
    version: int = TRACE_VERSION
    question: str
    mode: str
    model: str
    profile: str
    sources: list[str]
    settings: dict[str, JsonValue] = {}
    # What was known of each model, by name. Prompts depend on it, so a replay needs it.
    abilities: dict[str, dict[str, JsonValue]] = {}


class Span(BaseEvent):
    """Opens a node in the tree of calls: a turn, a child loop, a worker, a review."""

    type: Literal["span"] = "span"
    name: str
    detail: str = ""


class Notice(BaseEvent):
    """Something the user should know, such as a skipped file or a download."""

    type: Literal["notice"] = "notice"
    text: str


class SandboxStarted(BaseEvent):
    type: Literal["sandbox_started"] = "sandbox_started"
    walls: list[str]


class ModelCall(BaseEvent):
    type: Literal["model_call"] = "model_call"
    purpose: str
    model: str
    messages: list[dict[str, str]]
    reply: str
    finish_reason: str = "stop"
    odds: dict[str, float] = {}
    others: list[str] = []
    probability: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    seconds: float = 0.0
    # Taken from the reply cache: nothing was sent, and `Usage` does not count it.
    replayed: bool = False


class Repair(BaseEvent):
    type: Literal["repair"] = "repair"
    text: str


class CellRun(BaseEvent):
    type: Literal["cell"] = "cell"
    code: str
    stdout: str
    error: str | None
    seconds: float


class Feedback(BaseEvent):
    """What a guard told the model instead of accepting its reply."""

    type: Literal["feedback"] = "feedback"
    text: str


class Artifact(BaseEvent):
    """An intermediate product, which recorded runs keep."""

    type: Literal["artifact"] = "artifact"
    name: Literal["plan", "worker_result", "evidence_card", "candidates", "draft", "verification"]
    data: dict[str, JsonValue]


class Decided(BaseEvent):
    type: Literal["decision"] = "decision"
    # The round of the draft that was decided on. Older traces lack it.
    round: int | None = None
    decision: Decision
    reasons: list[str] = []
    blocked_claims: list[str] = []


class RunFinished(BaseEvent):
    """The last event: a result, or the error that prevented one."""

    type: Literal["run_finished"] = "run_finished"
    result: Result | None = None
    error: str | None = None


Event = Annotated[
    RunStarted
    | Span
    | Notice
    | SandboxStarted
    | ModelCall
    | Repair
    | CellRun
    | Feedback
    | Artifact
    | Decided
    | RunFinished,
    Field(discriminator="type"),
]
Listener = Callable[[Event], None]


class Emitter:
    """Stamps events and hands them to the listeners, one at a time, from any thread."""

    def __init__(self, *listeners: Listener) -> None:
        self._listeners = listeners
        self._ids = itertools.count(1)
        self._lock = threading.RLock()
        self._parent: int | None = None

    def emit(self, event: Event) -> None:
        with self._lock:
            event.id, event.parent, event.time = next(self._ids), self._parent, time.time()
            for listener in self._listeners:
                listener(event)

    def span(self, name: str, detail: str = "") -> "Emitter":
        """Open a node and return the emitter for the events under it."""
        span = Span(name=name, detail=detail)
        self.emit(span)
        child = Emitter(*self._listeners)
        child._ids, child._lock, child._parent = self._ids, self._lock, span.id
        return child
