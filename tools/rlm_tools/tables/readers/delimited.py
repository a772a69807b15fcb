"""CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.columns import ColumnFormat
from rlm_tools.tables.headers import Header, find_header
from rlm_tools.tables.headers.kinds import Row, Rows, are_words, filled, heads_figures
from rlm_tools.tables.names import unique_names
from rlm_tools.tables.readers.blocks import TableLines, table_spans
from rlm_tools.tables.readers.cells import MAX_COLUMNS, Cells, ReadPass, Record
from rlm_tools.tables.readers.data_rows import NumberedRow, data_rows
from rlm_tools.tables.readers.dialects import Dialect, dialect_of
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, Parsed, RowReader
from rlm_tools.tables.store import Store, TableInfo
from rlm_tools.values.cell_numbers import read_number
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
    if not (rows := [row for row in dialect.rows(_head(corpus, span), span.first) if filled(row[1])]):
        return None
    header = _header([cells for _, cells in rows])
    line, above = rows[header.top][0], [cells for _, cells in (*span.preamble, *rows[: header.top])]
    if sum(any(map(read_number, cells)) for cells in above) > 1:
        note = f"the header is line {corpus.place(line).line}: the figures above it are not counted"
        header = header._replace(notes=(*header.notes, note))
    title = " ".join(" ".join([*chain.from_iterable(above), header.caption]).split())
    file = _File(corpus, index, dialect, header, rows, span.last)
    # The header is not counted, or a summary with long names would seem larger than a short table.
    size = len(source.data) if is_alone else _size(corpus, index, TableLines(line + 1, span.last))
    info = TableInfo("", title, source.name, line, size)
    form = ColumnFormat(semicolons=dialect.separator == ";")
    reader = RowReader(header.names, file.read, form=form, is_grid=True)
    if span.last == corpus.span(index)[1]:  # Only the last table can be large.
        reader.read_sample, reader.read_in_bulk = file.read_sample, file.read_in_bulk
    return Parsed(corpus, info, reader)


def _header(rows: list[list[str]]) -> Header:
    """The header, with a name for each column that has one or has a value."""
    header = find_header([row[:MAX_COLUMNS] for row in rows])
    named, below = rows[header.top : header.end] or rows[header.top :], rows[header.end : header.end + 20]
    width, notes = max(map(len, named)), []
    if header.end == header.top + 1 and _lacks_corner(named[0], below):
        header, width = header._replace(names=["", *named[0]]), width + 1
        notes.append("the header is one name short: the first column is taken to be the one without a name")
    elif header.end == header.top + 1 and _lacks_last_name(named[0], below):
        width += 1
        notes.append("the header is one name short: the last column has none, unless values are shifted")
    names = [*header.names, *[""] * width][:width]
    while len(names) > 1 and not any(filled(row[len(names) - 1 : len(names)]) for row in rows[header.top :]):
        names.pop()
    return header._replace(names=unique_names(names), notes=(*notes, *header.notes))


def _lacks_corner(header: Row, below: Rows) -> bool:
    """Whether the header lacks its first name, as when R writes row names without a name above them."""
    if len(header) < 2 or len(below) < 2 or any(len(row) != len(header) + 1 for row in below):
        return False
    if not any(row[-1].strip() for row in below) or len({row[0] for row in below}) < len(below):
        return False
    return heads_figures(header, [row[1:] for row in below]) or all(row[0].isdigit() for row in below)


def _lacks_last_name(header: Row, below: Rows) -> bool:
    """Whether the header lacks its last name, as in exports of the Windows Event Viewer."""
    is_short = all(len(row) == len(header) + 1 and row[-1].strip() for row in below)
    return len(below) > 1 and is_short and are_words(header)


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
        top, end = self.header.top, self.header.end
        return self._read_lines(self.head[top][0], self.last, reading, end - top)

    def read_sample(self, reading: ReadPass) -> Iterator[Record]:
        top = self.head[: self.header.top + 20]
        lines = (each for each in self.corpus.sample(SAMPLE_ROWS, self.source) if each[0] > top[-1][0])
        spread = (next(self.dialect.rows([line], n)) for n, line in lines)
        whole = (row for row in spread if len(row[1]) == self.dialect.width)
        return data_rows([*top[self.header.end :], *whole], self.header.names, reading)

    def read_in_bulk(self, reading: ReadPass) -> Cells | None:
        from rlm_tools.tables.bulk.delimited import read_delimited  # Arrow is slow to import.

        data, names = self.head[self.header.end :], self.header.names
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
