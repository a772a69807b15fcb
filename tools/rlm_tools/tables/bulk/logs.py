"""Large logs. One line of each form is parsed, and Arrow cuts a field out of all when it is asked for."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.entries import OBJECT_START, STRAY_ENTRIES, UNSEEN, LogFormat, tidy
from rlm_tools.tables.bulk.arrays import has_invisible, line_offsets, slices
from rlm_tools.tables.bulk.log_forms import STRAY, LineForms
from rlm_tools.tables.bulk.log_pairs import logfmt_column, with_pair
from rlm_tools.tables.bulk.pieces import BulkCells, Chunk, Irregular, Piece, chunks, compressed, from_records
from rlm_tools.tables.readers.cells import Cells, ReadPass, Record

ReadEntries = Callable[[LogFormat, Iterable[tuple[int, str]], ReadPass], Iterable[Record]]


def read_log(
    corpus: Corpus, index: int, form: LogFormat, read_rows: ReadEntries, reading: ReadPass
) -> Cells | None:
    forms = LineForms(form)

    def starts_entry(_: bytes, line: bytes) -> bool:
        return bool(form.parse(tidy(line.decode().rstrip("\n"))))

    def pieces() -> Iterator[Piece]:
        for chunk in chunks(corpus, corpus.span(index)[0], starts_entry):
            if form.layout or form.style == "logfmt":
                piece = _by_pattern(chunk, form)
            else:
                piece = _by_forms(chunk, forms, reading)
            if piece and chunk.holds(OBJECT_START.encode()):
                piece = _with_json(piece, chunk, form, read_rows)
            yield piece or from_records(read_rows(form, corpus.numbered(chunk.first, chunk.last), reading))

    try:
        return BulkCells(pieces(), reading)
    except Irregular:
        return None


def _with_json(piece: Piece, chunk: Chunk, form: LogFormat, read_rows: ReadEntries) -> Piece:
    """Entries that hold JSON are read one by one, once a column is asked for that it may fill."""

    @cache
    def read_slowly() -> Piece:
        entries = piece.column("line")
        rows = pc.indices_nonzero(pc.match_substring(entries, OBJECT_START))
        first_lines = (entry.partition("\n")[0] for entry in entries.take(rows).to_pylist())
        numbered = zip(piece.lines[rows.to_numpy()].tolist(), first_lines, strict=True)
        return from_records(read_rows(form, numbered, ReadPass()))

    def column(name: str) -> Any:
        cells = piece.column(name)
        key_start = re.split(r"[^A-Za-z0-9]", name)[0]
        if name in ("time", "level", "message", "line") or not chunk.holds(f'"{key_start}'.encode()):
            return cells
        slow = read_slowly()
        others = pa.repeat("", len(piece.lines)) if cells is None else cells.cast(pa.string())
        return pc.replace_with_mask(others, np.isin(piece.lines, slow.lines), slow.column(name))

    return piece._replace(column=column)


def _visible(chunk: Chunk) -> bytes:
    """The lines as `tidy` leaves them, each with its line end."""
    text = chunk.read()
    if has_invisible(text):
        text = re.sub(UNSEEN, "", text.decode()).replace("\u00a0", " ").encode()
    return text if chunk.source[chunk.end - 1] == ord("\n") else text + b"\n"


def _by_forms(chunk: Chunk, forms: LineForms, reading: ReadPass) -> Piece | None:
    text = _visible(chunk)
    numbers = forms.of_lines(text, line_offsets(text))
    used = [forms.spans[number] for number in np.unique(numbers) if number >= 0]
    if numbers[0] < 0 or (numbers.min() < 0 and any(spans["message"][1] >= 0 for spans in used)):
        return None
    for stray in np.flatnonzero(numbers == STRAY).tolist():
        reading.flag(STRAY_ENTRIES, chunk.first + stray)
    names = list(dict.fromkeys(name for spans in used for name in spans))

    def column(name: str) -> Any:
        text = _visible(chunk)
        offsets, rows = line_offsets(text), np.flatnonzero(numbers >= 0)
        starts, ends = offsets[rows], offsets[np.append(rows[1:], len(numbers))] - 1

        def places(key: str) -> Any:
            """Where a field starts and ends within each entry. An end of -1 is the entry's end."""
            return np.array([spans.get(key, (0, 0)) for spans in forms.spans])[numbers[rows]].T

        def field(key: str, ends: Any) -> Any:
            first, last = places(key)
            stops = np.where(last < 0, ends, np.minimum(starts + last, ends))
            return slices(text, np.minimum(starts + first, ends), stops)

        def with_pairs() -> list[Any]:
            first, last = places("message")
            message = field("message", offsets[rows + 1] - 1)
            header = slices(text, starts, starts + np.where(last < 0, first, 0))
            return [message, header] if pc.any(pc.match_substring(header, "=")).as_py() else [message]

        if name == "line":
            return slices(text, starts, ends)
        own = name.removesuffix(" 2")
        cells = field(own, ends) if own in names else None
        return with_pair(name, cells, text, with_pairs)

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
        return Piece(numbers, ["line"], lambda name: logfmt_column(name, read_lines(), chunk.read()))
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

    def column(name: str) -> Any:
        return with_pair(name, field(name.removesuffix(" 2")), chunk.read(), lambda: [tail()])

    return Piece(numbers, [*names, "line"], column)
