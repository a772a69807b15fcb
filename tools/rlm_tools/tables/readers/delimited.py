"""CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, takewhile

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.columns import ColumnFormat
from rlm_tools.tables.names import column_names
from rlm_tools.tables.readers.cells import MAX_COLUMNS, Cells, Reading, Record
from rlm_tools.tables.readers.dialects import dialect_of, filled
from rlm_tools.tables.readers.grid import NumberedRow, are_units, data_rows, heads_figures, is_header
from rlm_tools.tables.readers.parsed import SAMPLE_ROWS, Parsed, Reader
from rlm_tools.tables.store import Heading, Store
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.deferred import deferred_pattern

_HEAD_LINES = 100
_COMMENT = deferred_pattern(r"#(?:[ #]|[^\t;|,]*$)")


def _header_at(rows: Sequence[NumberedRow], width: int) -> int:
    """Titles and lines such as "Printed:,today" fill fewer cells than the header does."""
    most = min(width, max(filled(cells) for _, cells in rows))
    for at, (_, cells) in enumerate(rows):
        count = filled(cells) + (not cells[0].strip())  # the corner above row labels may be empty
        is_remark = (cells[0].startswith("#") and len(cells) != width) or cells[0].rstrip().endswith(":")
        if cells[0].startswith("# ") and rows[at + 1 :] and not any(map(read_number, rows[at + 1][1])):
            continue  # a comment, above a row of names
        if is_remark:
            continue
        if len(cells) >= width - (width > 3) and count >= max(min(2, most), 0.7 * most):
            return at
        if _lacks_corner(cells, [row for _, row in rows[at + 1 : at + 20]]):
            return at
    return 0


def _lacks_corner(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """R writes no name above the names of its rows, so that every row is a cell longer than the header."""
    if len(header) < 2 or len(below) < 2 or any(len(row) != len(header) + 1 for row in below):
        return False
    if not any(row[-1].strip() for row in below) or len({row[0] for row in below}) < len(below):
        return False
    return heads_figures(header, [row[1:] for row in below]) or all(row[0].isdigit() for row in below)


def _with_groups(header: list[str], above: Sequence[str]) -> list[str]:
    """Names that repeat take the group above them, which a merged cell leaves in its first column."""
    if len(above) < len(header) or filled(above) < 2 or len(set(filter(None, header))) == filled(header):
        return header
    groups: Iterator[str] = accumulate(above, lambda earlier, cell: cell.strip() or earlier)
    return [f"{group} {name}" for group, name in zip(groups, header, strict=False)]


def delimited_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    csv.field_size_limit(2**31 - 1)
    source, (first, last) = corpus.sources[index], corpus.span(index)
    first += bool(re.match(rb'"?sep=.', source.data))  # Excel's hint
    comments = takewhile(lambda numbered: _COMMENT.match(numbered[1]), corpus.numbered(first, last))
    first = max((n for n, _ in comments), default=first)  # the last may be the header
    head = corpus.lines(first, min(last, first + _HEAD_LINES))
    dialect = dialect_of(head, source.data)
    rows = [row for row in dialect.rows(head, first) if filled(row[1])]
    if not rows:
        return
    at = _header_at(rows, dialect.width)
    header_line, header = rows[at]
    above, below = ([cells for _, cells in some] for some in (rows[:at], rows[at + 1 : at + 20]))
    notes = []
    if _lacks_corner(header, below):
        header = ["", *header]
        notes.append("the header is one name short: the first column is taken to be the one without a name")
    some_below = [cells[:MAX_COLUMNS] for cells in below]
    has_header = is_header(header[:MAX_COLUMNS], some_below)
    units = has_header and len(below) > 2 and are_units(some_below[0], some_below[1:])
    skipped = has_header + units
    if units:
        notes.append(f"the row under the header holds units, not data: {' | '.join(below[0])}")
    if sum(any(map(read_number, cells)) for cells in above) > 1:
        notes.append(
            f"the header is line {corpus.place(header_line).line}: the figures above it are not counted"
        )
    if not has_header:
        header = max((header, *below), key=len)
    used = max(
        at for _, row in rows for at, cell in enumerate(row[: len(header)], 1) if cell.strip() or at == 1
    )
    header = header[: max(used, len(header) if header[-1].strip() else 1)]
    names = column_names(_with_groups(header, above[-1] if at else []) if has_header else [""] * len(header))

    def records(start: int, end: int, skip: int, reading: Reading) -> Iterator[Record]:
        def lines() -> Iterator[str]:
            return (line for _, line in corpus.numbered(start, end))

        if dialect.has_a_row_a_line(lines()):
            found = dialect.tab_rows(lines(), start)
        else:
            found = _watch_quotes(dialect.rows(lines(), start), len(names), reading)
        return data_rows(islice((row for row in found if any(row[1])), skip, None), names, reading)

    def read(reading: Reading) -> Iterator[Record]:
        reading.notes += notes
        return records(header_line, last, skipped, reading)

    def glance(reading: Reading) -> Iterator[Record]:
        spread = (next(dialect.rows([line], n)) for n, line in corpus.sample(SAMPLE_ROWS, index))
        whole = (row for row in spread if row[0] > rows[: at + 20][-1][0] and len(row[1]) == dialect.width)
        return data_rows([*rows[at + skipped : at + 20], *whole], names, reading)

    def read_in_bulk(reading: Reading) -> Cells | None:
        from rlm_tools.tables.bulk.delimited import read_delimited  # Arrow is slow to import.

        if len(rows) <= at + skipped or len(names) > MAX_COLUMNS:
            return None
        reading.notes += notes
        start = rows[at + skipped][0]
        return read_delimited(
            corpus, start, dialect, names, lambda a, b, into: records(a, b, 0, into), reading
        )

    title = " ".join(" ".join(cell for cells in above for cell in cells).split())
    heading = Heading("", title, source.name, header_line, len(source.data))
    form = ColumnFormat(semicolons=dialect.separator == ";")
    yield Parsed(corpus, heading, Reader(names, read, glance, read_in_bulk, form=form, is_grid=True))


def _watch_quotes(rows: Iterable[NumberedRow], width: int, reading: Reading) -> Iterator[NumberedRow]:
    """A quote that is never closed swallows the rows after it into one cell."""
    for line, cells in rows:
        if cells and "\n" in cells[-1] and (len(cells) < width or cells[-1].endswith("\n")):
            reading.flag("quotes are not closed, so that later rows ran into their cells", line)
        yield line, cells
