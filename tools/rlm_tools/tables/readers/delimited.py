"""CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.columns import ColumnFormat
from rlm_tools.tables.readers.blocks import TableLines, table_spans
from rlm_tools.tables.readers.cells import MAX_COLUMNS, Cells, ReadPass, Record
from rlm_tools.tables.readers.dialects import Dialect, dialect_of, filled
from rlm_tools.tables.readers.grid import NumberedRow, data_rows
from rlm_tools.tables.readers.headers import Header, find_header
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, Parsed, RowReader
from rlm_tools.tables.store import Store, TableInfo
from rlm_tools.values.deferred import deferred_pattern

_HEAD_LINES = 100
_COMMENT = deferred_pattern(r"#(?:[ #]|[^\t;|,]*$)")


def delimited_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    csv.field_size_limit(2**31 - 1)
    source, (first, last) = corpus.sources[index], corpus.span(index)
    if re.match(rb'"?sep=.', source.data):  # Excel's hint at the separator
        first += 1
    comments = takewhile(lambda numbered: _COMMENT.match(numbered[1]), corpus.numbered(first, last))
    first = max((n for n, _ in comments), default=first)  # the last may be the header
    whole = TableLines(first, last)
    dialect = dialect_of(_head(corpus, whole), source.data)
    spans, stores = table_spans(corpus, first, last, dialect), []
    for span in spans:
        own = dialect if span == whole else dialect_of(_head(corpus, span), source.data)
        if store := _table(corpus, index, span, own, is_alone=len(spans) == 1):
            stores.append(store)
    # The largest comes first, and so has the file's name.
    yield from sorted(stores, key=lambda store: -store.info.size)


def _head(corpus: Corpus, span: TableLines) -> list[str]:
    return corpus.lines(span.first, min(span.last, span.first + _HEAD_LINES))


def _table(corpus: Corpus, index: int, span: TableLines, dialect: Dialect, is_alone: bool) -> Store | None:
    source = corpus.sources[index]
    if not (own_rows := [row for row in dialect.rows(_head(corpus, span), span.first) if filled(row[1])]):
        return None
    rows = [*span.preamble, *own_rows]
    header = find_header(rows, dialect.width, corpus, len(span.preamble))
    file = _File(corpus, index, dialect, header, rows, span.last)
    # The header is not counted, or a summary with long names would seem larger than a short table.
    size = (
        len(source.data) if is_alone else _size(corpus, index, TableLines(rows[header.at][0] + 1, span.last))
    )
    info = TableInfo("", header.title, source.name, rows[header.at][0], size)
    form = ColumnFormat(semicolons=dialect.separator == ";")
    reader = RowReader(header.names, file.read, form=form, is_grid=True)
    if span.last == corpus.span(index)[1]:  # Only the last table can be large.
        reader.read_sample, reader.read_in_bulk = file.read_sample, file.read_in_bulk
    return Parsed(corpus, info, reader)


def _size(corpus: Corpus, index: int, span: TableLines) -> int:
    """The bytes in `span`. The last table may be large, so its size is found by subtraction."""
    first, last = corpus.span(index)
    if span.last < last:
        return sum(len(line.encode()) + 1 for line in corpus.lines(span.first, span.last))
    return len(corpus.sources[index].data) - _size(corpus, index, TableLines(first, span.first - 1))


class _File(NamedTuple):
    """Reads a table's rows: all, a sample, or in bulk. `head` is its first rows, titles and header too."""

    corpus: Corpus
    source: int
    dialect: Dialect
    header: Header
    head: list[NumberedRow]
    last: int

    def read(self, reading: ReadPass) -> Iterator[Record]:
        reading.notes += self.header.notes
        return self._read_lines(self.head[self.header.at][0], self.last, reading, self.header.height)

    def read_sample(self, reading: ReadPass) -> Iterator[Record]:
        top = self.head[: self.header.at + 20]
        lines = (each for each in self.corpus.sample(SAMPLE_ROWS, self.source) if each[0] > top[-1][0])
        spread = (next(self.dialect.rows([line], n)) for n, line in lines)
        whole = (row for row in spread if len(row[1]) == self.dialect.width)
        return data_rows([*top[self.header.at + self.header.height :], *whole], self.header.names, reading)

    def read_in_bulk(self, reading: ReadPass) -> Cells | None:
        from rlm_tools.tables.bulk.delimited import read_delimited  # Arrow is slow to import.

        data, names = self.head[self.header.at + self.header.height :], self.header.names
        if not data or len(names) > MAX_COLUMNS:
            return None
        reading.notes += self.header.notes
        return read_delimited(self.corpus, data[0][0], self.dialect, names, self._read_lines, reading)

    def _read_lines(self, first: int, last: int, reading: ReadPass, skip: int = 0) -> Iterator[Record]:
        def lines() -> Iterator[str]:
            return (line for _, line in self.corpus.numbered(first, last))

        names = self.header.names
        if self.dialect.is_plain_tsv(lines()):
            rows = self.dialect.tab_rows(lines(), first)
        else:
            rows = _watch_quotes(self.dialect.rows(lines(), first), len(names), reading)
        return data_rows(islice((row for row in rows if any(row[1])), skip, None), names, reading)


def _watch_quotes(rows: Iterable[NumberedRow], width: int, reading: ReadPass) -> Iterator[NumberedRow]:
    """A quote that is never closed swallows the rows after it into one cell."""
    for line, cells in rows:
        if cells and "\n" in cells[-1] and (len(cells) < width or cells[-1].endswith("\n")):
            reading.flag("quotes are not closed, so that later rows ran into their cells", line)
        yield line, cells
