"""Large logs. Lines that begin alike but for their digits have their fields in the same places.

So one line of each such form is parsed, and Arrow cuts a field out of all lines when it is asked for.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.entries import (
    ALIASES,
    LEVELS,
    PAIR_VALUE,
    STRAY_ENTRIES,
    UNSEEN,
    LogFormat,
    Spans,
    is_stray_entry,
    tidy,
)
from rlm_tools.tables.bulk.arrays import grouped, slices
from rlm_tools.tables.bulk.pieces import (
    BulkCells,
    Chunk,
    Irregular,
    Piece,
    chunks,
    compressed,
    from_records,
    has_unseen,
    line_offsets,
)
from rlm_tools.tables.bulk.shapes import ZERO_DIGITS
from rlm_tools.tables.readers.cells import Cells, Reading, Record

OneByOne = Callable[[LogFormat, Iterable[tuple[int, str]], Reading], Iterable[Record]]

# Ids in hexadecimal would make every line a form of its own.
_ZERO_HEX = bytes.maketrans(b"123456789abcdef", b"0" * 15)
_MAY_HAVE_LEVEL = rf"(?i:\b(?:{LEVELS})\b)| [VDIWEF][ /]|PHP "
_BEFORE_KEY = r"\s,;(\[{|"
_MOST_REMEMBERED = 100_000
_CONTINUES, _STRAY = -1, -2


def read_log(
    corpus: Corpus, index: int, form: LogFormat, one_by_one: OneByOne, reading: Reading
) -> Cells | None:
    forms = _Forms(form)

    def pieces() -> Iterator[Piece]:
        for chunk in chunks(
            corpus, corpus.span(index)[0], lambda _, line: bool(form.parse(tidy(line.decode().rstrip("\n"))))
        ):
            if form.layout or form.style == "logfmt":
                piece = _by_pattern(chunk, form)
            else:
                piece = _by_forms(chunk, forms, reading)
            yield piece or from_records(one_by_one(form, corpus.numbered(chunk.first, chunk.last), reading))

    try:
        return BulkCells(pieces(), reading)
    except Irregular:
        return None


def _visible(chunk: Chunk) -> bytes:
    """The lines as `tidy` leaves them, each with its line end."""
    text = chunk.read()
    if has_unseen(text):
        text = re.sub(UNSEEN, "", text.decode()).replace("\u00a0", " ").encode()
    return text if chunk.source[chunk.end - 1] == ord("\n") else text + b"\n"


class _Forms:
    """The places of the fields in each form of line, in bytes. A form is known by its number."""

    def __init__(self, form: LogFormat) -> None:
        self._form = form
        self._numbers: dict[tuple[tuple[str, int, int], ...], int] = {}
        self._known: dict[tuple[int, bytes], tuple[int, int]] = {}
        self._widths: list[int] = []
        self.spans: list[Spans] = []

    def of_lines(self, text: bytes, offsets: Any) -> Any:
        starts, ends = offsets[:-1], offsets[1:] - 1
        if not self._widths:
            some = (text[start:end] for start, end in zip(starts[:300], ends[:300], strict=True))
            reaches = sorted(reach for number, reach in map(self._parse, some) if number >= 0) or [0]
            self._widths = sorted({reaches[len(reaches) * share // 100] for share in (50, 90, 99)})
        numbers, pending = np.empty(len(starts), np.int32), np.arange(len(starts))
        masked = text.translate(_ZERO_HEX)
        for width in self._widths:
            a, b = starts[pending], ends[pending]
            found, reaches = self._look_up(
                text, a, b, slices(masked, a, np.minimum(a + width, b), pa.binary()), width
            )
            is_settled = (found >= 0) & (reaches <= width)
            # That a line has no level is settled by its start only if no such word comes later.
            unlevelled = np.flatnonzero(is_settled & ~self._has_level()[np.maximum(found, 0)])
            if len(unlevelled):
                lines = slices(text, a[unlevelled], b[unlevelled])
                is_settled[unlevelled] = ~pc.match_substring_regex(lines, _MAY_HAVE_LEVEL).to_numpy(False)
            numbers[pending[is_settled]] = found[is_settled]
            if not len(pending := pending[~is_settled]):
                return numbers
        a, b = starts[pending], ends[pending]
        numbers[pending] = self._look_up(
            text, a, b, slices(text.translate(ZERO_DIGITS), a, b, pa.binary()), -1
        )[0]
        return numbers

    def _has_level(self) -> Any:
        return np.array(["level" in spans for spans in self.spans] or [False])

    def _look_up(self, text: bytes, starts: Any, ends: Any, keys: Any, width: int) -> tuple[Any, Any]:
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        codes, firsts = grouped(keys)
        found = []
        for at, key in zip(firsts.tolist(), keys.take(firsts).to_pylist(), strict=True):
            if (width, key) not in self._known:
                self._known[width, key] = self._parse(text[starts[at] : ends[at]])
            found.append(self._known[width, key])
        numbers, reaches = np.array(found).T
        return numbers[codes], reaches[codes]

    def _parse(self, raw: bytes) -> tuple[int, int]:
        """The number of a line's form, and how many of its bytes decide that."""
        line = raw.decode()
        if not (spans := self._form.locate(line)):
            return _STRAY if is_stray_entry(line) else _CONTINUES, 0
        start, end = spans["message"]
        reach = max(start, *(stop for name, (_, stop) in spans.items() if name != "message"), 0) + 1
        if self._form.style != "plain" or "time" not in spans:  # the next word could have been a component
            reach = max(reach, start + len(line[start:].partition(" ")[0]) + 4)
        if end < len(line) or line.startswith("{"):
            reach = len(line) + 1
        else:
            spans["message"] = start, -1
        if not raw.isascii():
            reach += len(raw) - len(line) if reach > len(line) else len(line[:reach].encode()) - reach
            spans = {
                n: (len(line[:a].encode()), len(line[:b].encode()) if b >= 0 else b)
                for n, (a, b) in spans.items()
            }
        key = tuple((name, *span) for name, span in spans.items())
        if key not in self._numbers:
            self._numbers[key] = len(self.spans)
            self.spans.append(spans)
        return self._numbers[key], reach


def _by_forms(chunk: Chunk, forms: _Forms, reading: Reading) -> Piece | None:
    text = _visible(chunk)
    numbers = forms.of_lines(text, line_offsets(text))
    used = [forms.spans[number] for number in np.unique(numbers) if number >= 0]
    if numbers[0] < 0 or (numbers.min() < 0 and any(spans["message"][1] >= 0 for spans in used)):
        return None
    for stray in np.flatnonzero(numbers == _STRAY).tolist():
        reading.flag(STRAY_ENTRIES, chunk.first + stray)
    names = list(dict.fromkeys(name for spans in used for name in spans))

    def column(name: str) -> Any:
        text = _visible(chunk)
        offsets, rows = line_offsets(text), np.flatnonzero(numbers >= 0)
        starts, ends = offsets[rows], offsets[np.append(rows[1:], len(numbers))] - 1

        def field(key: str, ends: Any) -> Any:
            first, last = np.array([spans.get(key, (0, 0)) for spans in forms.spans])[numbers[rows]].T
            return slices(
                text,
                np.minimum(starts + first, ends),
                np.where(last < 0, ends, np.minimum(starts + last, ends)),
            )

        if name == "line":
            return slices(text, starts, ends)
        own = name.removesuffix(" 2")
        return _with_pair(
            name,
            field(own, ends) if own in names else None,
            text,
            lambda: field("message", offsets[rows + 1] - 1),
        )

    return Piece(chunk.first + np.flatnonzero(numbers >= 0), [*names, "line"], column)


def _by_pattern(chunk: Chunk, form: LogFormat) -> Piece | None:
    """For lines that are all in one layout, or all `key=value`."""

    def read_lines() -> Any:
        text = _visible(chunk)
        offsets = line_offsets(text)
        return slices(text, offsets[:-1], offsets[1:] - 1)

    lines, numbers = read_lines(), np.arange(chunk.first, chunk.last + 1)
    if not form.layout:
        if not pc.all(pc.match_substring_regex(lines, r"^[A-Za-z_@][\w.-]*=")).as_py():
            return None
        return Piece(numbers, ["line"], lambda name: _logfmt_column(name, read_lines(), chunk.read()))
    fields = pc.extract_regex(lines, f"^(?:{form.layout.pattern})")
    if fields.null_count:
        return None
    table = pa.Table.from_struct_array(fields)
    names = [name for name in table.column_names if pc.any(pc.not_equal(table[name], "")).as_py()]
    stored = compressed(table.select(names))

    def field(name: str) -> Any:
        return read_lines() if name == "line" or (name == "message" and name not in names) else stored(name)

    def tail() -> Any:
        extra = field("extra")
        return field("message") if extra is None else pc.if_else(pc.equal(extra, ""), field("message"), extra)

    return Piece(
        numbers,
        [*names, "line"],
        lambda name: _with_pair(name, field(name.removesuffix(" 2")), chunk.read(), tail),
    )


def _logfmt_column(name: str, lines: Any, text: bytes) -> Any:
    if name == "line":
        return lines

    def role(name: str) -> Any:
        keys = [key for key in (name, *ALIASES.get(name, ())) if f"{key}=".encode() in text]
        found = [_pair(lines, key, text) for key in keys] + [lines] * (name == "message")
        return pc.coalesce(*found) if found else None

    return _with_pair(name, role(name.removesuffix(" 2")), text, lambda: role("message"))


def _with_pair(name: str, own: Any, text: bytes, tail: Callable[[], Any]) -> Any:
    """A field of the format, else the `key=value` in the `tail`. "key 2" is that pair where both differ."""
    key = name.removesuffix(" 2")
    if key == "level" or f"{key}=".encode() not in text:
        return own if key == name else None
    pair = _pair(tail(), key, text)
    if own is None:
        return pair if key == name else None
    has_own = pc.not_equal(own.fill_null(""), "")
    if key == name:
        return pc.if_else(has_own, own, pair)
    return pc.if_else(pc.and_(has_own, pc.not_equal(own, pair)), pair, "")


def _pair(texts: Any, key: str, text: bytes) -> Any:
    """`texts` are parts of `text`, in which it is quicker to see how careful the search has to be."""
    is_quoted = any(quote in text and b"=" + quote in text for quote in (b'"', b"'"))
    name = re.escape(key)
    before = rf"(?:^|=?[{_BEFORE_KEY}])"
    if (
        is_quoted
    ):  # earlier pairs are passed over whole, since a quoted value may hold what looks like another
        before = r"""^(?:[^=]|="(?:[^"\\]|\\.)*"|='[^']*'|=+[^"'=])*?""" + before
    elif not re.search(rf"{name}=(?<=[^{_BEFORE_KEY}]{name}=)".encode(), text):
        before = ""
    found = pc.extract_regex(texts, rf"{before}{name}=(?P<value>{PAIR_VALUE})")
    values = pc.struct_field(found, "value")
    if not is_quoted:
        return values
    inner = pc.replace_substring(pc.utf8_slice_codeunits(values, 1, -1), '\\"', '"')
    return pc.if_else(pc.match_substring_regex(values, "^(?:\".*\"|'.*')$"), inner, values)
