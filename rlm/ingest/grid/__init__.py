"""Turns a table with titles, stacked headers and merged cells into one with a single header row."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, pairwise
from operator import attrgetter

from rlm.ingest import limits
from rlm.ingest.grid.headers import count_titles, header_rows, names_from_header
from rlm.ingest.grid.rows import CLOSERS, LAST, OPENERS, SIGNS, GridCell, GridRow, has_figure, texts_of, under
from rlm.ingest.markdown import Markdown, cell_text


def write_paragraphs(rows: Sequence[GridRow], out: Markdown) -> None:
    for row in rows:
        out.origin = row.origin
        out.paragraph(" ".join(cell.shown or cell.text for cell in row.cells if not cell.carried))


def write_table(rows: Sequence[GridRow], out: Markdown) -> None:
    rows = [row for row in rows if row.cells]
    if len(rows) < 2 or all(len(row.cells) == 1 for row in rows):
        write_paragraphs(rows, out)
        return
    if max(len(row.cells) for row in rows) > limits.MAX_TABLE_COLUMNS:
        out.notes.append(f"a table of over {limits.MAX_TABLE_COLUMNS:,} columns, read as plain text")
        write_paragraphs(rows, out)
        return
    titles = count_titles(rows)
    write_paragraphs(rows[:titles], out)
    _write_header_and_body(rows[titles:], out)


def _write_header_and_body(rows: Sequence[GridRow], out: Markdown) -> None:
    header, levels = header_rows(rows)
    if levels:
        out.origin = rows[0].origin
        out.paragraph(" ".join(levels))
        # The row that names the labels could also be a first record with no values.
        out.notes.append(
            f'"{header[-1].cells[-1].text}" stands alone under a header, and is taken for a column\'s name'
        )
    body = _body(rows[len(header) :], header)
    columns = _columns(header, body)
    if len(columns) * len(body) > limits.MAX_TABLE_CELLS:
        raise limits.Unreadable(f"a table is over the limit of {limits.MAX_TABLE_CELLS:,} cells")
    names = names_from_header(columns, header, body) if header else _names_from_above(columns, body, out)
    out.origin = header[-1].origin if header else rows[0].origin
    out.header([name or f"Column {number}" for number, name in enumerate(names, 1)])
    for row in body:
        out.origin = row.origin
        out.row(_in_columns(row, columns), row.is_total, row.is_hidden)


def _body(rows: Sequence[GridRow], header: Sequence[GridRow]) -> list[GridRow]:
    """The rows without repeats of the header, and with lone signs such as "$" joined to their numbers."""
    repeats = [texts_of(row) for row in header if len(row.cells) > 1]
    body = []
    for row in rows:
        if (texts := texts_of(row)) not in repeats:
            body.append(row if SIGNS.isdisjoint(texts) else _join_signs(row, header))
    return body


def _in_columns(row: GridRow, columns: list[int]) -> list[str]:
    if list(map(LAST, row.cells)) == columns:
        return [cell.shown or cell.text for cell in row.cells]
    texts = [""] * len(columns)
    for text, first, _, _, shown in row.cells:
        at = bisect_left(columns, first)
        texts[at] = cell_text(f"{texts[at]}\n{text}") if texts[at] else shown or text
    return texts


def _join_signs(row: GridRow, header: Sequence[GridRow]) -> GridRow:
    """Typesetters align figures by putting "$" and ")" in cells of their own."""
    cells = row.cells[:1]
    for cell in row.cells[1:]:
        before = cells[-1]
        if (before.text in OPENERS or cell.text in CLOSERS) and not _headers_differ(before, cell, header):
            last = before.last if cell.text in CLOSERS else cell.last
            cells[-1] = GridCell(before.text + cell.text, before.first, last)
        else:
            cells.append(cell)
    return row._replace(cells=cells)


def _headers_differ(left: GridCell, right: GridCell, header: Sequence[GridRow]) -> bool:
    both = GridCell("", left.first, right.last)
    pairs = (pair for row in header for pair in pairwise(under(both, row)))
    return any(_overlap(left, one) and _overlap(right, other) for one, other in pairs)


def _columns(header: Sequence[GridRow], body: Sequence[GridRow]) -> list[int]:
    """The fewest grid columns such that every cell covers one. This drops spacer columns and uneven spans."""
    columns: list[int] = []
    for rows in (body, header):
        cells = chain.from_iterable(row.cells for row in rows)
        for last, first in sorted(set(map(attrgetter("last", "first"), cells))):
            at = bisect_left(columns, first)
            if at == len(columns) or columns[at] > last:
                columns.insert(at, last)
    return columns


def _names_from_above(columns: list[int], body: Sequence[GridRow], out: Markdown) -> list[str]:
    """Names for a table with no header: those of the table above if it continues that one, or blanks."""
    above = out.header_just_above()
    if len(above) == len(columns) > 2 and has_figure(body[0]):
        return list(above)
    return [""] * len(columns)


def _overlap(one: GridCell, other: GridCell) -> bool:
    return one.first <= other.last and other.first <= one.last
