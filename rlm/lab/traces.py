"""A trace read back: its runs, the tree of each, and its calls as chat examples."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import JsonValue, TypeAdapter

from rlm.errors import RLMError
from rlm.events import TRACE_VERSION, Artifact, Decided, Event, ModelCall, RunFinished, RunStarted, Span
from rlm.lab.storage import read_records
from rlm.records import Result

TRACE_FILE = "trace.jsonl"


@dataclass
class Node:
    event: Event
    children: list["Node"] = field(default_factory=list)


@dataclass
class Run:
    """The events of one question. A chat's trace holds several runs."""

    started: RunStarted
    events: list[Event]

    @property
    def calls(self) -> list[ModelCall]:
        return [event for event in self.events if isinstance(event, ModelCall)]

    @property
    def finished(self) -> RunFinished | None:
        return next((event for event in self.events if isinstance(event, RunFinished)), None)

    @property
    def result(self) -> Result | None:
        return finished.result if (finished := self.finished) else None

    @property
    def failure(self) -> str:
        """Why there is no result."""
        finished = self.finished
        return f"The run failed: {finished.error}" if finished else "The trace ends before the run did."

    def artifacts(self, name: str) -> list[dict[str, JsonValue]]:
        return [event.data for event in self.events if isinstance(event, Artifact) and event.name == name]

    def decisive(self, name: str) -> dict[str, JsonValue] | None:
        """The draft or verification behind the decision: an earlier one, if a revision came to nothing."""
        rounds: list[JsonValue] = [one.round for one in self.events if isinstance(one, Decided) and one.round]
        if not rounds:  # An older trace, or a run that ended early: take the last finished draft.
            drafts = self.artifacts("draft")
            finished = [draft for draft in drafts if draft.get("status") in ("answered", "not_found")]
            rounds = [draft.get("round") for draft in (finished or drafts)[-1:]]
        return next((data for data in self.artifacts(name) if data.get("round") in rounds), None)

    def tree(self) -> list[Node]:
        """The events between start and finish, each under its span."""
        roots: list[Node] = []
        spans: dict[int | None, list[Node]] = {}
        for event in self.events:
            if not isinstance(event, RunStarted | RunFinished):
                node = Node(event)
                spans.get(event.parent, roots).append(node)
                if isinstance(event, Span):
                    spans[event.id] = node.children
        return roots


def read_trace(path: Path) -> list[Run]:
    """`path` is a trace or a run's folder. A last line that a crash cut short is left out."""
    file = path / TRACE_FILE if path.is_dir() else path
    runs = split_runs(read_records(file, TypeAdapter[Event](Event)))
    if not runs:
        raise RLMError(f"{file} holds no run: it is empty, or not a trace.")
    if any(run.started.version > TRACE_VERSION for run in runs):
        raise RLMError(f"{file} is a trace of a newer format: upgrade rlm.")
    return runs


def split_runs(events: list[Event]) -> list[Run]:
    runs: list[Run] = []
    current: list[Event] = []
    for event in events:
        if isinstance(event, RunStarted):
            # Notices from before the first run belong to it.
            current = [] if runs else current
            runs.append(Run(event, current))
        current.append(event)
    return runs


def chat_examples(runs: list[Run]) -> list[dict[str, Any]]:
    """An example for each model call. A reply that was cut off or is empty would teach the wrong thing."""
    return [
        {"messages": [*call.messages, {"role": "assistant", "content": call.reply}]}
        for run in runs
        for call in run.calls
        if call.finish_reason == "stop" and call.reply.strip()
    ]
