"""Large delimited files, through Arrow's CSV reader."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.bulk.arrays import buffers_of
from rlm_tools.tables.bulk.pieces import BulkCells, Chunk, Irregular, Piece, chunks, compressed, from_records
from rlm_tools.tables.readers.cells import Cells, ReadPass, Record
from rlm_tools.tables.readers.data_rows import SUSPECT_LABEL
from rlm_tools.tables.readers.dialects import Dialect
from rlm_tools.tables.readers.figure_rows import TOTAL_WORDS


def read_delimited(
    corpus: Corpus,
    first: int,
    dialect: Dialect,
    names: Sequence[str],
    read_rows: Callable[[int, int, ReadPass], Iterable[Record]],
    reading: ReadPass,
) -> Cells | None:
    """The rows from line `first` on. `read_rows` reads those from one line to another."""

    def pieces() -> Iterator[Piece]:
        for chunk in chunks(corpus, first, lambda text, _: _ends_a_row(text, dialect.separator)):
            piece = _with_arrow(chunk, dialect, names, reading)
            piece = piece or from_records(read_rows(chunk.first, chunk.last, reading))
            if "section" in piece.names and "section" not in names and chunk.end < len(chunk.source):
                raise Irregular  # a heading holds for the rows of later pieces too
            yield piece

    try:
        return None if dialect.escape else BulkCells(pieces(), reading)
    except Irregular:
        return None


def _literally(text: str) -> str:
    """As a pattern for RE2."""
    return "".join(rf"\x{{{ord(char):x}}}" for char in text)


def _ends_a_row(text: bytes, separator: str) -> bool:
    """Whether no quoted cell is open. A quote within an unquoted cell, as in 5" pipe, opens none."""
    if b'"' not in text:
        return True
    rest = rf'[^"{separator}\n][^{separator}\n]*'
    cell = rf' *(?:"(?:[^"]|"")*"(?:{rest})?|[^ "{separator}\n][^{separator}\n]*)?'
    closed = rf"^(?:{cell}[{separator}\n])*$"
    return bool(pc.match_substring_regex(pa.array([text], pa.binary()), closed)[0].as_py())


def _with_arrow(chunk: Chunk, dialect: Dialect, names: Sequence[str], reading: ReadPass) -> Piece | None:
    text = chunk.read()
    # Arrow takes a quote after a space as part of the cell, and one between tabs as opening a quoted cell.
    if b'"' in text and (dialect.separator == "\t" or f'{dialect.separator} "'.encode() in text):
        return None
    keys = [str(at) for at in range(max(dialect.width, len(names)))]
    try:
        table = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(column_names=keys, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(delimiter=dialect.separator, newlines_in_values=True, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        ).combine_chunks()
    except pa.ArrowInvalid:  # rows of another width
        return None
    lines = np.arange(chunk.first, chunk.last + 1)
    if len(table) != len(lines):
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        lines = chunk.first + np.arange(len(table)) + np.cumsum(breaks) - breaks
    if not _are_plain_rows(table, len(names)) or pc.ends_with(table.columns[-1], "\n")[-1].as_py():
        return None
    odd = _odd_rows(table.column(0).chunk(0), names[0])
    for column, name in zip(table.select(keys[:2]).take(odd).columns, names, strict=False):
        if name.lower() in (cell.strip().lower() for cell in column.to_pylist()):
            return None
    reading.suspects += lines[odd].tolist()
    return Piece(lines, names, compressed(table.select(keys[: len(names)]).rename_columns(list(names))))


def _odd_rows(labels: Any, name: str) -> Any:
    """The few rows whose first cell is blank, may name a total, or repeats the header's `name`."""
    together = pa.array([buffers_of(labels)[0].tobytes()], pa.string())
    # One search of all cells together is far quicker than one of each, and mostly finds nothing.
    if pc.match_substring_regex(together, rf"(?i:{TOTAL_WORDS}|{_literally(name)})|\s")[0].as_py():
        is_odd = pc.match_substring_regex(labels, rf"{SUSPECT_LABEL}|^\s*(?:{_literally(name)})?\s*$")
    else:
        is_odd = pc.equal(labels, "")
    return np.flatnonzero(is_odd.to_numpy(zero_copy_only=False))


def _are_plain_rows(table: Any, width: int) -> bool:
    """No row is empty, has only its first cell, or has more cells than the header."""
    if any(pc.any(pc.not_equal(column, "")).as_py() for column in table.columns[width:]):
        return False
    is_bare = np.ones(len(table), bool)
    for column in table.columns[1:] or table.columns:
        is_bare &= pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy()
        if not is_bare.any():
            return True
    return False
