"""How an event is told, in the terminal and on the page alike."""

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
            prompt = tuple(
                (message.get("role", ""), message.get("content", "")) for message in event.messages
            )
            return Description(_call_title(event), (("reply", event.reply),), prompt)
        case CellRun():
            parts = (("code", event.code), ("output", event.stdout), ("error", event.error or ""))
            title = f"{'failed cell' if event.error else 'cell'}, {event.seconds:.2f} s"
            return Description(title, tuple(part for part in parts if part[1]))
        case Artifact():
            data = json.dumps(event.data, indent=2, ensure_ascii=False)
            gist = next(
                (event.data[key] for key in ("verdict", "status", "claim") if key in event.data), None
            )
            return Description(
                event.name.replace("_", " ") + (f": {gist}" if gist else ""), extra=(("data", data),)
            )
        case Decided():
            return Description(
                f"decision: {event.decision}", tuple(("reason", reason) for reason in event.reasons)
            )
        case SandboxStarted():
            return Description(f"sandbox: {', '.join(event.walls)}")
        case Notice() | Repair() | Feedback():
            return Description(f"{event.type}: {event.text}")
    return Description(event.type)


def _call_title(call: ModelCall) -> str:
    cached = f" ({call.cached_tokens:,} cached)" if call.cached_tokens else ""
    tokens = f"{call.input_tokens:,} tokens in{cached}, {call.output_tokens:,} out"
    title = f"model call ({call.purpose}): {tokens}, {call.seconds:.1f} s"
    if call.finish_reason != "stop":
        title += ", cut off"
    if call.replayed:
        title += ", from the reply cache"
    return title
