"""JSON within a log line: an entry that another program wrapped, or the context beside a message."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rlm_tools.logs.entries import ALIASES, OBJECT_START

# Figures stay as written, and get their type with their column.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)


class InlineObject(NamedTuple):
    members: dict[str, Any]
    start: int
    end: int


def objects_in(line: str) -> Iterator[InlineObject]:
    """Stops at the first that is cut off, since what is nested in that one would pass for the whole."""
    end = 0
    while (start := line.find(OBJECT_START, end)) >= 0:
        try:
            members, end = DECODER.raw_decode(line, start)
        except (ValueError, RecursionError):
            return
        yield InlineObject(members, start, end)


def without_objects(line: str) -> str:
    """Each object gives way to its own message, if it has one."""
    parts, reached = [], 0
    for members, start, end in objects_in(line):
        texts = (members.get(key) for key in ("message", *ALIASES["message"]))
        message = next((text for text in texts if isinstance(text, str)), "")
        parts += [line[reached:start], message.partition("\n")[0]]
        reached = end
    return "".join([*parts, line[reached:]])
