"""Length-prefixed JSON over a pair of pipes, and the shapes that a worker's messages must have.

The host sends `load` (followed by the raw bytes of each document that is not in shared memory), then `run`
for each cell. While a cell runs, the worker sends any number of `output`, `call`, `zone` and `table`
messages, and at last `done`. The host answers a `call` with `return`, `raise` or `abort`, and a `zone` with
`rules`. It answers a `table` with a pickle; nothing that the worker sends is ever unpickled.
"""

import json
import math
import pickle
from typing import IO, Any

from rlm_sandbox.results import Failed

Message = dict[str, Any]

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_VALUE_BYTES = 16 * 2**20
MAX_VALUE_DEPTH = 100
# A cell's output keeps this many characters from its start, and as many from its end.
OUTPUT_END_CHARS = 50_000
# Room for `context`: decoding UTF-8 that holds an emoji briefly takes six times its size.
ROOM_PER_DOCUMENT_BYTE = 6

_HEADER_BYTES = 8
_FAILED_KEY = "\0failed"
_NONE = type(None)
_POSITION = (int, int, int, int)

# A set allows any of its types, a list holds items of one shape, and a tuple is a list of fixed length.
_SHAPES: dict[str, dict[str, Any]] = {
    "ready": {"walls": [str], "names": [str]},
    "output": {"text": str},
    "call": {"name": str, "args": list, "kwargs": dict},
    "zone": {"name": str},
    "table": {"wanted": str, "table": int, "name": str, "row": int},
    "done": {
        "tail": str,
        "omitted": int,
        "error": {str, _NONE},
        "error_line": {int, _NONE},
        "final": bool,
        "value": object,
        "final_line": {int, _NONE},
        "notes": [str],
        "printers": [(int, int)],
        "cited": [int],
        "caveats": [(str, _POSITION, bool, bool)],
        "tool_uses": [((str, str, [int], int, bool), _POSITION)],
        "variables": [str],
        "memory": {str, _NONE},
    },
}


class ChannelError(Exception):
    """The other side is gone, or sent something that is no valid message."""


def _tag_failed(value: object) -> dict[str, str]:
    if not isinstance(value, Failed):
        raise TypeError(f"{type(value).__name__} is not a JSON value")
    return {_FAILED_KEY: value.reason}


def untag_failed(value: Any, found: list[Failed]) -> Any:
    """`value` with its failed slots restored. They are also added to `found`."""
    if isinstance(value, list):
        return [untag_failed(item, found) for item in value]
    if not isinstance(value, dict):
        return value
    if _FAILED_KEY in value:
        found.append(Failed(value[_FAILED_KEY]))
        return found[-1]
    return {key: untag_failed(item, found) for key, item in value.items()}


_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_tag_failed)


def encode(value: object) -> bytes:
    """Lone surrogates become "?", since the receiver could neither print nor store them."""
    return _ENCODER.encode(value).encode(errors="replace")


def is_portable(value: object, depth: int = MAX_VALUE_DEPTH) -> bool:
    """Whether a JSON value is shallow enough, and free of NaN and infinities."""
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(is_portable(item, depth - 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)


def _conforms(value: Any, shape: Any) -> bool:
    if type(shape) is set:
        return type(value) in shape
    if type(shape) is list:
        return type(value) is list and all(_conforms(item, shape[0]) for item in value)
    if type(shape) is tuple:
        return type(value) is list and len(value) == len(shape) and all(map(_conforms, value, shape))
    if shape in (object, list, dict):
        return isinstance(value, shape) and is_portable(value, MAX_VALUE_DEPTH + 1)
    return type(value) is shape


class Channel:
    """One side's two pipes."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader = reader
        self._writer = writer

    def send(self, kind: str, **fields: object) -> None:
        payload = encode({"kind": kind, **fields})
        self.send_bytes(len(payload).to_bytes(_HEADER_BYTES) + payload)

    def send_bytes(self, data: bytes) -> None:
        try:
            self._writer.write(data)
            self._writer.flush()
        except (OSError, ValueError) as error:
            raise ChannelError("the pipe is closed") from error

    def send_object(self, value: object) -> None:
        """For the host alone. A large column goes into the pipe with no copy."""
        try:
            pickle.dump(value, self._writer, protocol=5)
            self._writer.flush()
        except (OSError, ValueError) as error:
            raise ChannelError("the pipe is closed") from error

    def receive_object(self) -> Any:
        """For the worker alone, which trusts its host."""
        return pickle.load(self._reader)

    def receive_bytes(self, size: int) -> bytes:
        try:
            data = self._reader.read(size)
        except (OSError, ValueError) as error:
            raise ChannelError("the pipe is closed") from error
        if len(data) < size:
            raise ChannelError("the pipe is closed")
        return data

    def receive(self) -> Message:
        """The next message of a trusted sender."""
        message: Message = json.loads(self.receive_bytes(self._next_size()))
        return message

    def receive_checked(self, *kinds: str) -> Message:
        """The next message of an untrusted sender, which must be of one of `kinds`."""
        size = self._next_size()
        if size > MAX_MESSAGE_BYTES:
            raise ChannelError("a message is too large")
        try:
            text = self.receive_bytes(size).decode()
            message = json.loads(text)
            if "\\ud" in text or "\\uD" in text:  # perhaps a lone surrogate
                message = json.loads(encode(message))
        except (ValueError, RecursionError) as error:
            raise ChannelError("a message is not JSON") from error
        if type(message) is not dict or message.get("kind") not in kinds:
            raise ChannelError("a message is of the wrong kind")
        for field, shape in _SHAPES[message["kind"]].items():
            if field not in message or not _conforms(message[field], shape):
                raise ChannelError(f"a message has no valid {field}")
        return message

    def _next_size(self) -> int:
        return int.from_bytes(self.receive_bytes(_HEADER_BYTES))
