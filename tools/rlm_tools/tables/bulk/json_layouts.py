"""JSON Lines as one program writes them: every line has the same keys, in the same order.

Their values are cut out by the places of the keys, which is several times as quick as parsing.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlm_tools.tables.bulk.arrays import buffers_of, slices
from rlm_tools.tables.bulk.pieces import Chunk, Piece

_Bytes = bytes | memoryview

_KEY_END = b'":'
_FIRST_LINE = re.compile(rb' *{ *".*\n')
_MEMBER = re.compile(rb'"[^"]*"\s*:\s*(?:"(?P<text>[^"]*)"|(?P<bare>[^\s{},"]+))?')
_BARE_VALUE = r"^(?:-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null)$"
_BAD_ESCAPE = re.compile(rb"\\(?![/bfnrt]|u[0-9a-fA-F]{4})")


class _Field(NamedTuple):
    """Where its value starts and ends in each line."""

    starts: Any
    ends: Any
    is_text: bool


def read_uniform(chunk: Chunk, names: Sequence[str]) -> Piece | None:
    """`names` are those of the values in the first line. None if any line is laid out otherwise."""
    text: _Bytes = chunk.view()
    if chunk.holds(b"\\"):  # mask escaped quotes, which do not end a string
        text = chunk.read().replace(b"\\\\", b"__").replace(b'\\"', b"__")
        if _BAD_ESCAPE.search(text):
            return None
    if text[-1] != ord("\n"):
        text = bytes(text) + b"\n"
    found = _fields(text, chunk.last - chunk.first + 1)
    if not found or len(found) != len(names):
        return None
    fields = dict(zip(names, found, strict=True))

    def column(name: str) -> Any:
        return _cells(chunk.view(), fields[name]) if name in fields else None

    return Piece(np.arange(chunk.first, chunk.last + 1), names, column)


def _fields(text: _Bytes, lines: int) -> list[_Field] | None:
    opening = _FIRST_LINE.match(text)
    if not opening:
        return None
    first = bytes(opening[0])
    chars = np.frombuffer(text, np.uint8)
    is_quote = chars == ord('"')
    places = np.flatnonzero(is_quote[:-1] & (chars[1:] == ord(":"))).astype(np.int32)
    # If the count of quotes is just what the layout needs, no value holds one.
    if np.count_nonzero(is_quote) != lines * first.count(b'"'):
        return None
    if not len(places) or len(places) != lines * first.count(_KEY_END):
        return None
    keys = places.reshape(lines, -1)
    offsets = np.append(keys[:, 0] - keys[0, 0], np.int32(len(text)))
    # A value starts a fixed way after its key, and ends a fixed way before the next key or the next line.
    anchors = [*keys.T, offsets[1:]]
    fields: list[_Field] = []
    written, line_places = 0, offsets[:-1]
    for member in _MEMBER.finditer(first):
        if not member.lastgroup:  # an object, whose own members follow
            continue
        start, end = member.span(member.lastgroup)
        keys_before = first.count(_KEY_END, 0, start)
        before, after = anchors[keys_before - 1], anchors[keys_before]
        field = _Field(before + (start - before[0]), after - (after[0] - end), member.lastgroup == "text")
        if (field.ends < field.starts).any():
            return None
        if not _all_hold(text, line_places, field.starts, first[written:start]):
            return None
        if not field.is_text and not _are_bare_values(text, field):
            return None
        fields.append(field)
        written, line_places = end, field.ends
    return fields if _all_hold(text, line_places, offsets[1:], first[written:]) else None


def _all_hold(text: _Bytes, starts: Any, ends: Any, part: bytes) -> bool:
    if (ends - starts != len(part)).any():
        return False
    windows = np.ndarray(len(text) - len(part) + 1, f"V{len(part)}", text, strides=(1,))
    return bool(windows[starts].tobytes() == part * len(starts))


def _are_bare_values(text: _Bytes, field: _Field) -> bool:
    if (field.ends <= field.starts).any():
        return False
    values = slices(text, field.starts, field.ends, pa.binary())
    return bool(pc.all(pc.match_substring_regex(values, _BARE_VALUE)).as_py())


def _cells(text: _Bytes, field: _Field) -> Any:
    cells = slices(text, field.starts, field.ends)
    if not field.is_text:
        return pc.replace_substring(cells, "null", "") if ord("n") in buffers_of(cells)[0] else cells
    if ord("\\") not in buffers_of(cells)[0]:
        return cells
    decoded = json.loads('["' + '","'.join(cells.to_pylist()) + '"]', strict=False)
    return pa.array([cell.encode(errors="replace") for cell in decoded], pa.string())
