"""CSV and its kin, whatever the separator and whatever stands above the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, takewhile

from rlm_tools.corpus import Corpus
from rlm_tools.dates import read_dates
from rlm_tools.deferred import deferred_pattern
from rlm_tools.numbers import decimal_mark, read_number
from rlm_tools.tables.cells import Record
from rlm_tools.tables.columns import Habits
from rlm_tools.tables.grid import Cells, column_names, data_rows, heads_figures, is_header
from rlm_tools.tables.store import SAMPLE_ROWS, SMALL_BYTES, Heading, Parsed, Reading, Store

_HEAD_LINES = 100
# On a tie the earlier wins: commas also stand inside figures and names.
_SEPARATORS = "\t;|,"
_COMMENT = deferred_pattern(r"#(?:[ #]|[^\t;|,]*$)")
_QUOTED = deferred_pattern(r'"(?:[^"]|"")*+"')


def _rows(lines: Iterable[str], first: int, separator: str) -> Iterator[Cells]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise ValueError(f"line {line} cannot be read as a row: {error}") from None


def _tab_rows(lines: Iterable[str], first: int) -> Iterator[Cells]:
    """A row a line. Many programs that write tabs quote nothing, so a lone quote is part of its cell."""
    for n, line in enumerate(lines, first):
        cells = line.split("\t")
        if '"' in line:
            cells = [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]
        yield n, cells


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _layout(head: Sequence[str]) -> tuple[str, int]:
    """The separator that gives the most rows of one width, and that width."""
    if head[1:] and not re.search("[\t;|,]", head[0]) and all(map(read_number, filter(None, head[1:]))):
        return "\t", 1  # one column of figures, whose commas part nothing
    best = (0.0, ",", 1)
    for separator in _SEPARATORS:
        rows = [cells for _, cells in _rows(head, 0, separator) if _filled(cells)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if widths and (share := widths.total() / len(rows)) > 0.3:
            width, count = max(widths.items(), key=lambda item: item[::-1])
            if (score := share + count / len(rows)) > best[0] + 0.1:
                best = (score, separator, width)
    return best[1:]


def _header_at(rows: Sequence[Cells], width: int) -> int:
    """Titles and lines such as "Printed:,today" fill fewer cells than the header does."""
    most = min(width, max(_filled(cells) for _, cells in rows))
    for at, (_, cells) in enumerate(rows):
        filled = _filled(cells) + (not cells[0].strip())  # the corner above row labels may be empty
        is_remark = (cells[0].startswith("#") and len(cells) != width) or cells[0].rstrip().endswith(":")
        if cells[0].startswith("# ") and rows[at + 1 :] and not any(map(read_number, rows[at + 1][1])):
            continue  # a comment, above a row of names
        if len(cells) >= width - (width > 3) and filled >= max(min(2, most), 0.7 * most) and not is_remark:
            return at
    return 0


def _with_groups(header: list[str], above: Sequence[str]) -> list[str]:
    """Names that repeat take the group above them, which a merged cell leaves in its first column."""
    if len(above) < len(header) or _filled(above) < 2 or len(set(filter(None, header))) == _filled(header):
        return header
    groups: Iterator[str] = accumulate(above, lambda earlier, cell: cell.strip() or earlier)
    return [f"{group} {name}" for group, name in zip(groups, header, strict=False)]


def _are_units(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A second header row: no figure in it, words above figures, and nothing to label it as a record."""
    has_label = (
        bool(re.match(r"\w", row[0])) and not read_number(below[0][0]) and not read_dates(below[0][:1])[0]
    )
    return not has_label and not any(map(read_number, row)) and heads_figures(row, below)


def delimited_tables(corpus: Corpus, index: int) -> Iterator[Store]:
    csv.field_size_limit(2**31 - 1)
    source, (first, last) = corpus.sources[index], corpus.span(index)
    first += bool(re.match(rb'"?sep=.', source.data))  # Excel's hint
    comments = takewhile(lambda numbered: _COMMENT.match(numbered[1]), corpus.numbered(first, last))
    first = max((n for n, _ in comments), default=first)  # the last may be the header
    head = corpus.lines(first, min(last, first + _HEAD_LINES))
    separator, width = _layout(head)
    rows = [row for row in _rows(head, first, separator) if _filled(row[1])]
    if not rows:
        return
    at = _header_at(rows, width)
    header_line, header = rows[at]
    below = [cells for _, cells in rows[at + 1 : at + 20]]
    has_header = is_header(header, below)
    units = has_header and len(below) > 2 and _are_units(below[0], below[1:])
    skipped = has_header + units
    while (
        header[1:] and not header[-1].strip() and not any(_filled(row[len(header) - 1 :]) for _, row in rows)
    ):
        header = header[:-1]
    above = [cells for _, cells in rows[:at]]
    names = column_names(_with_groups(header, above[-1] if at else []) if has_header else [""] * len(header))

    def lines() -> Iterator[str]:
        return (line for _, line in corpus.numbered(header_line, last))

    def read(reading: Reading) -> Iterator[Record]:
        if units:
            reading.notes.append(f"the row under the header holds units, not data: {' | '.join(below[0])}")
        if sum(any(map(read_number, cells)) for cells in above) > 1:
            reading.notes.append(f"the header is line {header_line}: the figures above it are not counted")
        if separator == "\t" and all(line.count("\t") == width - 1 > 0 for line in lines() if line):
            rows = _tab_rows(lines(), header_line)
        else:
            rows = _watch_quotes(_rows(lines(), header_line, separator), len(names), reading)
        return data_rows(islice((row for row in rows if any(row[1])), skipped, None), names, reading)

    def glance(reading: Reading) -> Iterator[Record]:
        spread = (next(_rows([line], n, separator)) for n, line in corpus.sample(SAMPLE_ROWS, index))
        whole = (row for row in spread if row[0] > header_line and len(row[1]) == width)
        return data_rows([*rows[at + skipped : at + 20], *whole], names, reading)

    title = " ".join(" ".join(cell for cells in above for cell in cells).split())
    heading = Heading("", title, source.name, header_line, len(source.data))
    habits = Habits(decimal_mark(cell for cells in below for cell in cells), separator == ";")
    yield Parsed(heading, names, read, glance if heading.size > SMALL_BYTES else None, habits)


def _watch_quotes(rows: Iterable[Cells], width: int, reading: Reading) -> Iterator[Cells]:
    """A quote that is never closed swallows the rows after it into one cell."""
    for line, cells in rows:
        if cells and "\n" in cells[-1] and (len(cells) < width or cells[-1].endswith("\n")):
            reading.notes.append(f"a quote on line {line} is not closed, so later rows ran into that cell")
        yield line, cells


def cells_of(line: str) -> list[str]:
    """One line of a delimited file, split."""
    return next(_rows([line], 0, _layout([line])[0]))[1]
