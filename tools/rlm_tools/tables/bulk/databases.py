"""The tables of databases, Parquet and Arrow files, whose columns come with their types."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rlm_tools.documents.corpus import Corpus
from rlm_tools.documents.source import TypedTable
from rlm_tools.tables.bulk.inference import read_large_column
from rlm_tools.tables.bulk.numpy_arrays import as_array
from rlm_tools.tables.bulk.pieces import coded_texts
from rlm_tools.tables.column_types.inference import names_a_time
from rlm_tools.tables.columns import Column, ColumnFormat, Note
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, SMALL_BYTES
from rlm_tools.tables.store import Store, TableInfo
from rlm_tools.tables.vectors import Numbers


def database_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    source, shift = corpus.sources[index], corpus.span(index)[0] - 1
    total = max(sum(table.rows.nbytes for table in source.tables), 1)
    for table in source.tables:
        size = len(source.data) * table.rows.nbytes // total
        info = TableInfo(table.name, "", source.name, table.header_line + shift, size, keys=table.keys)
        yield _Typed(info, table)


class _Typed(Store):
    def __init__(self, info: TableInfo, table: TypedTable) -> None:
        self.info, self._rows = info, table.rows
        self.declared = tuple(table.rows.column_names)
        self.is_sampled = info.size > SMALL_BYTES
        self._columns: dict[str, Column] = {}

    def names(self) -> list[str]:
        return list(self.declared)

    def lines(self) -> Sequence[int]:
        first = self.info.line_num + 2  # after the rule under the header
        return range(first, first + len(self._rows))

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = _column(name, self._rows[name])
        return self._columns[name]

    def sample(self, name: str) -> Column:
        if not self.is_sampled:
            return self.column(name)
        rows = np.arange(0, len(self._rows), len(self._rows) // SAMPLE_ROWS + 1)
        return _column(name, self._rows[name].take(rows))

    def cell(self, name: str, row: int) -> str:
        return str(_as_text(self._rows[name].slice(row, 1))[0].as_py())


def _as_text(values: Any) -> Any:
    texts = values.cast(pa.string()).fill_null("")
    if pa.types.is_time(values.type):  # 06:30:00, as a query would spell it
        return pc.replace_substring_regex(texts, r"\.0+$", "")
    return texts


def _column(name: str, values: Any) -> Column:
    """Numbers are taken as they are. Text is typed as any other, since SQLite keeps its dates as text."""
    kind = values.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if is_number and not names_a_time(name):
        return _numbers(values)
    cells = coded_texts(_as_text(values).chunks)
    column = read_large_column(name, cells, ColumnFormat())
    if is_number and column.type != "date":
        return _numbers(values)
    if column.type == "number" and (merged := _merged_texts(column)):
        note = Note("is text in the file, and may be a code, but counts as a number", cells=merged)
        return column._replace(notes=(*column.notes, note))
    return column


def _merged_texts(column: Column) -> frozenset[str]:
    """The texts that became the same number as an earlier one, as 1.10 does after 1.1."""
    entries = column.distinct()[0]
    firsts: dict[float, str] = {}
    figures = zip(entries.values, entries.cells, strict=True)
    return frozenset(cell for n, cell in figures if n is not None and firsts.setdefault(n, cell) != cell)


def _numbers(values: Any) -> Column:
    encoded = values.combine_chunks().dictionary_encode(null_encoding="encode")
    entries, codes = encoded.dictionary, as_array("i", encoded.indices.to_numpy())
    texts = entries.cast(pa.string())
    written = coded_texts([texts.fill_null("")])
    numbers: Sequence[Any]
    if pa.types.is_integer(values.type) and _exceeds_floats(entries):
        numbers = entries.to_pylist()
    else:  # through its text, so that a float32 or a decimal 0.1 is our 0.1
        numbers = Numbers(as_array("d", texts.cast(pa.float64()).to_numpy(zero_copy_only=False)))
    return Column("number", numbers, written).spread(codes)


def _exceeds_floats(integers: Any) -> bool:
    return any(abs(each or 0) > 2**53 for each in pc.min_max(integers).as_py().values())
