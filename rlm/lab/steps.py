"""The description of an event, shared by the terminal and the HTML page."""

import json
from typing import NamedTuple

from rlm.events import (
    Artifact,
    CellRun,
    Decided,
    Event,
    Feedback,
    ModelCall,
    Notice,
    Repair,
    SandboxStarted,
    Span,
)


class Description(NamedTuple):
    """`main` and `extra` are labelled texts; `extra` is long, and shown only on request."""

    title: str
    main: tuple[tuple[str, str], ...] = ()
    extra: tuple[tuple[str, str], ...] = ()


def describe(event: Event) -> Description:
    match event:
        case Span():
            return Description(f"{event.name} {event.detail}".strip())
        case ModelCall():
            return _describe_call(event)
        case CellRun():
            parts = (("code", event.code), ("output", event.stdout), ("error", event.error or ""))
            title = f"{'failed cell' if event.error else 'cell'}, {event.seconds:.2f} s"
            return Description(title, tuple((label, text) for label, text in parts if text))
        case Artifact():
            return _describe_artifact(event)
        case Decided():
            reasons = tuple(("reason", reason) for reason in event.reasons)
            return Description(f"decision: {event.decision}", reasons)
        case SandboxStarted():
            return Description(f"sandbox: {', '.join(event.walls)}")
        case Notice() | Repair() | Feedback():
            return Description(f"{event.type}: {event.text}")
    return Description(event.type)


def _describe_artifact(artifact: Artifact) -> Description:
    title, data = artifact.name.replace("_", " "), artifact.data
    if gist := next((data[key] for key in ("verdict", "status", "claim") if key in data), None):
        title += f": {gist}"
    return Description(title, extra=(("data", json.dumps(data, indent=2, ensure_ascii=False)),))


def _describe_call(call: ModelCall) -> Description:
    cached = f" ({call.cached_tokens:,} cached)" if call.cached_tokens else ""
    tokens = f"{call.input_tokens:,} tokens in{cached}, {call.output_tokens:,} out"
    title = f"model call ({call.purpose}): {tokens}, {call.seconds:.1f} s"
    if call.finish_reason != "stop":
        title += ", cut off"
    if call.replayed:
        title += ", from the reply cache"
    prompt = tuple((message.get("role", ""), message.get("content", "")) for message in call.messages)
    return Description(title, (("reply", call.reply),), prompt)
