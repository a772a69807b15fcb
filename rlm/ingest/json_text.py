"""JSON kept as it was written, except that a minified document is laid out a record a line."""

import io
import json
import re
from array import array
from collections.abc import Iterator
from itertools import accumulate, pairwise

from rlm.ingest import limits
from rlm.ingest.limits import Unreadable
from rlm_tools.documents.source import LineOrigin, Source

# An object longer than this is split into a line for each member. Records in a list may be longer.
MEMBER_CHARS = 2_000
RECORD_CHARS = 100_000

_CHUNK_BYTES = 16_384
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}\n'))
_NOT_OPENING = bytes(set(range(256)) - set(b"[{\n"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_STRING = re.compile(rb'"[^"\n]*"?')
_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"\s*[,:]?\s*")
_LIST_OF_RECORDS = re.compile(r"\[\s*[{\[]")
_FIRST_LINE = re.compile(rb"\s*([^\n]*)\s*")
# Only where a value ends matters, so numbers are not converted.
_DECODER = json.JSONDecoder(parse_int=len, parse_float=len, strict=False)


def json_source(name: str, data: bytes, *, lines: bool) -> Source:
    """`lines` says that the file is named as JSON Lines; its content may overrule that. Bad JSON is kept."""
    first = _FIRST_LINE.match(data)
    assert first
    lines = _is_json_lines(data, first, default=lines)
    if any(depth > limits.MAX_JSON_DEPTH for depth in _depths(data, lines)):
        raise Unreadable(f"JSON nested deeper than the limit of {limits.MAX_JSON_DEPTH} levels")
    if lines:
        return Source(name, data, "jsonl")
    start = first.start(1)
    is_minified = first.end() == len(data) and data.startswith((b"[", b"{"), start)
    if not is_minified:
        return Source(name, data, "json")
    try:
        # JSON's structure is ASCII, and in Latin-1 an offset in the text is an offset in the bytes.
        breaks = list(_line_breaks(data.decode("latin-1"), start))
    except ValueError:
        return Source(name, data, "json")
    view = memoryview(data)
    laid_out = b"\n".join(view[a:b] for a, b in pairwise([start, *breaks, len(data)]))
    line = data.count(b"\n", 0, start) + 1
    return Source(name, laid_out, "json", (LineOrigin(1, line=line, step=0),))


def _is_json_lines(data: bytes, first: re.Match[bytes], default: bool) -> bool:
    """Whether each line is a document. Gives `default` if the `first` line does not settle that."""
    if first.end() == len(data):
        return default and not data.startswith(b"[", first.start(1))
    opening = first[1].rstrip()
    if opening in (b"[", b"{"):
        return False
    return default or (opening.endswith((b"}", b"]")) and data[first.end()] in b"[{")


def _depths(data: bytes, lines: bool) -> Iterator[int]:
    """The greatest depth of the document, or of each line, found without parsing."""
    stream = io.BytesIO(data)
    chunks = iter(lambda: stream.read(_CHUNK_BYTES) + stream.readline(), b"")
    brackets = b"".join(_brackets(chunk) for chunk in chunks if not lines or _may_be_deep(chunk))
    parts = [brackets]
    if lines:
        parts = [line for line in io.BytesIO(brackets) if len(line) > limits.MAX_JSON_DEPTH]
    return (max(accumulate(array("b", part.translate(_STEPS, b"\n"))), default=0) for part in parts)


def _may_be_deep(whole_lines: bytes) -> bool:
    """A quick filter: whether any line has more opening brackets than the depth limit."""
    if len(whole_lines) - len(whole_lines.replace(b"{", b"").replace(b"[", b"")) <= limits.MAX_JSON_DEPTH:
        return False
    return b"\x01" * (limits.MAX_JSON_DEPTH + 1) in whole_lines.translate(_STEPS, _NOT_OPENING)


def _brackets(whole_lines: bytes) -> bytes:
    """The line ends, and the brackets that stand outside strings."""
    if b"\\" in whole_lines:
        whole_lines = whole_lines.replace(b"\\\\", b"").replace(b'\\"', b"")
    return _STRING.sub(b"", whole_lines.translate(None, _NOT_STRUCTURE).replace(b'""', b""))


def _line_breaks(text: str, start: int) -> Iterator[int]:
    """Where to break the list or object at `start`: before each item, and before the closing bracket."""
    closers = ["]" if text[start] == "[" else "}"]
    at = _skip(_SPACE, text, start + 1)
    while closers:
        yield at
        if text.startswith(closers[-1], at):
            closers.pop()
            at = _skip(_SEPARATOR, text, at + 1)
            continue
        in_list = closers[-1] == "]"
        if not in_list:
            at = _skip(_SEPARATOR, text, _DECODER.raw_decode(text, at)[1])
        end = _end_if_kept_whole(text, at, in_list)
        if end is None:
            closers.append("]" if text[at] == "[" else "}")
            at = _skip(_SPACE, text, at + 1)
        else:
            at = _skip(_SEPARATOR, text, end)


def _end_if_kept_whole(text: str, at: int, in_list: bool) -> int | None:
    if not text.startswith(("[", "{"), at):
        return _DECODER.raw_decode(text, at)[1]
    if not in_list and _LIST_OF_RECORDS.match(text, at):
        return None
    for room in (MEMBER_CHARS, RECORD_CHARS) if in_list else (MEMBER_CHARS,):
        try:
            return at + _DECODER.raw_decode(text[at : at + room])[1]
        except ValueError:
            continue
    return None


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
