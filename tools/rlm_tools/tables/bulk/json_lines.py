"""Large JSON Lines files, through Arrow's JSON reader where their lines differ in layout."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.bulk.json_layouts import read_uniform
from rlm_tools.tables.bulk.pieces import BulkCells, Chunk, Irregular, Piece, chunks, compressed, from_records
from rlm_tools.tables.readers.cells import Cells, ReadPass, Record

ReadRecords = Callable[[Iterable[tuple[int, str]], ReadPass], Iterable[Record]]

_PROBED_LINES = 400
_MOST_CELLS = 25_000_000


def read_json_lines(corpus: Corpus, index: int, read_rows: ReadRecords, reading: ReadPass) -> Cells | None:
    reader = _Reader()

    def slowly(chunk: Chunk, into: ReadPass) -> Piece:
        return from_records(read_rows(corpus.numbered(chunk.first, chunk.last), into))

    def piece_of(chunk: Chunk) -> Piece:
        first = list(read_rows(corpus.numbered(chunk.first, chunk.first), ReadPass()))
        if first and (piece := read_uniform(chunk, list(first[0][1]))):
            return piece
        if _has_ever_new_keys(corpus, chunk, read_rows):
            raise Irregular
        table = reader.read(chunk)
        if table is None:
            return slowly(chunk, reading)
        lists = [field.name for field in table.schema if pa.types.is_nested(field.type)]
        stored = compressed(table.drop_columns(lists))

        def column(name: str) -> Any:
            cells = stored(name)
            if cells is None and name.startswith(tuple(lists)):
                return slowly(chunk, ReadPass()).column(name)  # how a list becomes cells depends on its items
            return cells

        names = [name for name in table.column_names if name not in lists or not _may_be_tuples(table[name])]
        return Piece(np.arange(chunk.first, chunk.last + 1), names, column)

    try:
        return BulkCells(map(piece_of, chunks(corpus, corpus.span(index)[0])), reading)
    except Irregular:
        return None


def _has_ever_new_keys(corpus: Corpus, chunk: Chunk, read_rows: ReadRecords) -> bool:
    """As where ids are keys. Arrow would fill a column for each, and so take gigabytes."""
    lines = corpus.numbered(chunk.first, min(chunk.last, chunk.first + _PROBED_LINES - 1))
    rows = [row for _, row in read_rows(lines, ReadPass())]
    uses = Counter(key for row in rows for key in row)
    # Further rows bring new keys about as often as these have one that no other has.
    new_keys = [key for key in uses if uses[key] == 1]
    count = chunk.last - chunk.first + 1
    expected_columns = count * len(new_keys) / max(len(rows), 1)
    return expected_columns * count > _MOST_CELLS


def _may_be_tuples(lists: Any) -> bool:
    """Short lists of numbers become a column an item, whose names the sample has given."""
    kind = lists.type.value_type
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


class _Reader:
    """Arrow would make times of some texts, and drop their zones. It is told which fields stay text."""

    def __init__(self) -> None:
        self._texts = pa.schema([])

    def read(self, chunk: Chunk) -> Any:
        """A flat table with a row a line, or None."""
        text = chunk.read()
        try:
            table = self._parse(text)
            if (texts := pa.schema(_as_texts(table.schema, self._texts))) != self._texts:
                self._texts = texts
                table = self._parse(text)
        except (pa.ArrowException, UnicodeError):  # not JSON, or a field that changes its type
            return None
        while any(pa.types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
        if len(table) != chunk.last - chunk.first + 1 or len(set(table.column_names)) < table.num_columns:
            return None
        for column in table.columns:
            # A long id would have lost digits.
            if pa.types.is_floating(column.type) and not (pc.max(pc.abs(column)).as_py() or 0) < 1e10:
                return None
        return table

    def _parse(self, text: bytes) -> Any:
        options = json.ReadOptions(use_threads=False, block_size=len(text) + 1)
        return json.read_json(pa.BufferReader(text), options, json.ParseOptions(explicit_schema=self._texts))


def _as_texts(fields: Iterable[Any], known: Iterable[Any]) -> Iterator[Any]:
    """The fields that are times, or were before, as text."""
    earlier = {field.name: field.type for field in known}
    for field in fields:
        if pa.types.is_struct(field.type):
            if inner := list(_as_texts(field.type, earlier.get(field.name, ()))):
                yield pa.field(field.name, pa.struct(inner))
        elif pa.types.is_timestamp(field.type) or field.name in earlier:
            yield pa.field(field.name, pa.string())
