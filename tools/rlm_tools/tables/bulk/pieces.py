"""A large table in pieces. Arrow reads each piece that is regular, and the row-by-row reader any other."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlm_tools.documents.corpus import Corpus
from rlm_tools.logs.entries import UNSEEN
from rlm_tools.tables.bulk.arrays import CompressedTexts, as_texts, buffers_of, has_invisible
from rlm_tools.tables.bulk.inference import read_large_column
from rlm_tools.tables.bulk.numpy_arrays import as_array
from rlm_tools.tables.columns import Column, ColumnFormat
from rlm_tools.tables.readers.cells import PackedCells, ReadPass, Record
from rlm_tools.tables.vectors import Coded

PIECE_BYTES = 2 * 2**20
_LINES_TO_A_BREAK = 500
# A column is searched for equal cells only if some of its first cells are equal.
_PROBED_ROWS, _MOST_DISTINCT_SHARE = 100_000, 0.85


class Chunk(NamedTuple):
    """Whole lines of a source, from corpus line `first` to `last`."""

    source: Any
    start: int
    end: int
    first: int
    last: int

    def read(self) -> bytes:
        return bytes(self.source[self.start : self.end])

    def view(self) -> memoryview:
        """The same bytes, with no copy."""
        return memoryview(self.source)[self.start : self.end]

    def holds(self, part: bytes) -> bool:
        return bool(self.source.find(part, self.start, self.end) >= 0)


class Piece(NamedTuple):
    """`column` gives the cells of one column as an Arrow array, or None if the piece has none."""

    lines: Any
    names: Sequence[str]
    column: Callable[[str], Any]


def chunks(
    corpus: Corpus, first: int, may_end: Callable[[bytes, bytes], bool] | None = None
) -> Iterator[Chunk]:
    """From line `first` to the end of its source. `may_end(chunk, next_line)` can refuse a cut."""
    index = corpus.source_index(first)
    data, block = corpus.sources[index].data, corpus.blocks[corpus.block_at(first)]
    start = block.start
    for _ in range(first - block.first):
        start = data.find(b"\n", start) + 1
    while start < len(data):
        end = data.find(b"\n", start + PIECE_BYTES) + 1 or len(data)
        for _ in range(_LINES_TO_A_BREAK):
            following = data.find(b"\n", end) + 1 or len(data)
            if not may_end or end == len(data) or may_end(data[start:end], data[end:following]):
                break
            end = following
        else:
            raise Irregular
        last = corpus.line_of_byte(index, end - 1)
        yield Chunk(data, start, end, first, last)
        start, first = end, last + 1


class Irregular(Exception):
    """The table cannot be cut into pieces that stand by themselves."""


def from_records(records: Iterable[Record]) -> Piece:
    cells = PackedCells((), records, ReadPass())
    lines = np.asarray(cells.lines)
    return Piece(lines, cells.names, lambda name: pa.array(list(cells.column(name)), pa.string()))


def compressed(table: Any) -> Callable[[str], Any]:
    """The columns of an Arrow table by name. Texts take about a quarter of the memory."""
    kept = {
        name: CompressedTexts(cells) if cells.type == pa.string() else cells
        for name, cells in zip(table.column_names, table.columns, strict=True)
    }

    def column(name: str) -> Any:
        cells = kept.get(name)
        if isinstance(cells, CompressedTexts):
            return cells.unpacked()
        return None if cells is None else cells.combine_chunks()

    return column


class BulkCells:
    def __init__(self, pieces: Iterable[Piece], reading: ReadPass) -> None:
        self._pieces: list[Piece] = []
        self._progress = reading.progress
        lines, names = array("i"), {}
        for piece in pieces:
            if len(piece.lines):
                lines.frombytes(piece.lines.astype(np.intc).tobytes())
                names.update(dict.fromkeys(piece.names))
                self._pieces.append(piece._replace(lines=range(len(piece.lines))))
                self._progress(lines[-1])
        self.names: list[str] = list(names)
        self.lines: Sequence[int] = lines
        self._starts = list(accumulate((len(piece.lines) for piece in self._pieces), initial=0))
        self._last: tuple[int, dict[str, Any]] = -1, {}

    def column(self, name: str) -> Coded[str]:
        parts = []
        for piece, end in zip(self._pieces, self._starts[1:], strict=True):
            parts.append(_cells_in(piece, name))
            self._progress(self.lines[end - 1])
        return coded_texts(parts, _tidied)

    def cell(self, name: str, row: int) -> str:
        at = bisect_right(self._starts, row) - 1
        if self._last[0] != at:
            self._last = at, {}
        columns = self._last[1]
        if name not in columns:
            columns[name] = _tidied(_cells_in(self._pieces[at], name))
        return str(columns[name][row - self._starts[at]].as_py())

    def typed(self, name: str, cells: Coded[str], form: ColumnFormat) -> Column:
        pa.default_memory_pool().release_unused()  # what the cells took before they were packed
        return read_large_column(name, cells, form)


def _cells_in(piece: Piece, name: str) -> Any:
    cells = piece.column(name)
    return pa.repeat("", len(piece.lines)) if cells is None else cells.cast(pa.string()).fill_null("")


def _tidied(cells: Any) -> Any:
    data = buffers_of(cells)[0].tobytes()
    if b"\xcc" in data:  # an accent apart from its letter
        cells = pa.array([normalize("NFC", cell) for cell in cells.to_pylist()], pa.string())
    if has_invisible(data):
        cells = pc.replace_substring_regex(cells, UNSEEN.replace("\0", r"\x00"), "")
        cells = pc.replace_substring(cells, "\u00a0", " ")
    return pc.utf8_trim_whitespace(cells)


def coded_texts(parts: list[Any], tidy: Callable[[Any], Any] = lambda texts: texts) -> Coded[str]:
    """Empties `parts`, so that a large column is not held twice. `tidy` gets each different text once."""
    whole = pa.chunked_array(parts, pa.string())
    count = len(whole)
    if not count:
        return Coded([], array("i"))
    if count <= _PROBED_ROWS or len(pc.unique(whole[:_PROBED_ROWS])) < _MOST_DISTINCT_SHARE * _PROBED_ROWS:
        encoded = whole.dictionary_encode().chunks
        parts.clear()
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded])
        entries = as_texts([tidy(encoded[-1].dictionary)])
        return Coded(entries, as_array("B" if len(entries) <= 256 else "i", codes))
    del whole
    for at, part in enumerate(parts):
        parts[at] = tidy(part)
    return Coded(as_texts(parts), range(count))
