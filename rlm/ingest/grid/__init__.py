"""Turns a table with titles, stacked headers and merged cells into one with a single header row."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain, compress
from operator import attrgetter

from rlm.ingest import limits
from rlm.ingest.grid.rows import FIRST, LAST, GridRow, has_figure, is_figure, spread_over, texts_of
from rlm.ingest.grid.signs import with_signs_joined
from rlm.ingest.markdown import Markdown, cell_text
from rlm_tools.tables.headers import SEARCHED_ROWS, Header, Layout, find_header
from rlm_tools.tables.headers.kinds import filled

# A cell with more characters is no column's name.
_NAME_CHARS = 150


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
    joined = with_signs_joined(rows)
    columns = _columns(joined)
    if len(columns) * len(rows) > limits.MAX_TABLE_CELLS:
        raise limits.Unreadable(f"a table is over the limit of {limits.MAX_TABLE_CELLS:,} cells")
    header = _header(joined[:SEARCHED_ROWS], columns)
    write_paragraphs(rows[: header.top], out)
    _write_header_and_body(header, joined, columns, out)


def _write_header_and_body(header: Header, rows: list[GridRow], columns: list[int], out: Markdown) -> None:
    # Rows that describe the columns stay in the text. They are set aside when it is read as a table.
    end = header.end - header.descriptions
    named = rows[header.top : end]
    repeats = [texts_of(row) for row in named if len(row.cells) > 1]
    body = [row for row in rows[end:] if texts_of(row) not in repeats]
    names, columns = _without_unused(header.names, columns, body)
    if named:
        names = _moved_to_text_columns(names, named[-1], columns, body)
    elif len(above := out.header_just_above()) == len(columns) > 2 and has_figure(body[0]):
        names = list(above)  # It continues the table above.
    if not header.descriptions:
        out.notes += header.notes
    out.origin = rows[header.top].origin
    out.paragraph(header.caption)
    out.origin = named[-1].origin if named else body[0].origin
    out.header([name or f"Column {number}" for number, name in enumerate(names, 1)])
    for row in body:
        out.origin = row.origin
        out.row(_in_columns(row, columns), row.is_total, row.is_hidden)


def _without_unused(
    names: list[str], columns: list[int], body: Sequence[GridRow]
) -> tuple[list[str], list[int]]:
    """Leaves out the columns with no name and no value, which held only a title."""
    starts = set(map(FIRST, chain.from_iterable(row.cells for row in body)))
    used = {bisect_left(columns, start) for start in starts}
    kept = [bool(name) or at in used for at, name in enumerate(names)]
    return list(compress(names, kept)), list(compress(columns, kept))


def _columns(rows: Sequence[GridRow]) -> list[int]:
    """The fewest grid columns such that every cell covers one. This drops spacer columns and uneven spans."""
    spans = set(map(attrgetter("last", "first"), chain.from_iterable(row.cells for row in rows)))
    columns: list[int] = []
    for last, first in sorted(spans):
        if not columns or columns[-1] < first:
            columns.append(last)
    return columns


def _header(rows: Sequence[GridRow], columns: list[int]) -> Header:
    table, marked, merged, plain = [], set(), set(), set()
    are_marks_telling = not all(row.is_header for row in rows)
    for at, row in enumerate(rows):
        texts = spread_over(columns, row)
        is_title = len(row.cells) == 1 and row.cells[0].first <= min(one.cells[0].first for one in rows[at:])
        if is_title:
            first = texts.index(row.cells[0].text)
            texts[first + 1 :] = [""] * len(texts[first + 1 :])
        elif filled(texts) > len(row.cells):
            merged.add(at)
        if row.is_header and are_marks_telling and (not is_title or at - 1 in marked):
            marked.add(at)
        elif row.is_header is False or any(len(text) > _NAME_CHARS for text in texts):
            plain.add(at)
        table.append(texts)
    return find_header(table, Layout(marked, merged, plain))


def _moved_to_text_columns(
    names: list[str], lowest: GridRow, columns: list[int], body: Sequence[GridRow]
) -> list[str]:
    """A name that is merged over figures and one column of text, such as rank and town, is the latter's."""
    sample = [_in_columns(row, columns) for row in body[:9]]
    for cell in lowest.cells:
        spanned = range(bisect_left(columns, cell.first), bisect_right(columns, cell.last))
        figures = [at for at in spanned if _are_figures([row[at] for row in sample])]
        if len(figures) == len(spanned) - 1 and len({names[at] for at in spanned}) == 1:
            for at in figures:
                names[at] = ""
    return names


def _are_figures(texts: list[str]) -> bool:
    return any(texts) and all(map(is_figure, filter(None, texts)))


def _in_columns(row: GridRow, columns: list[int]) -> list[str]:
    if list(map(LAST, row.cells)) == columns:
        return [cell.shown or cell.text for cell in row.cells]
    texts = [""] * len(columns)
    for text, first, _, _, shown in row.cells:
        at = bisect_left(columns, first)
        texts[at] = cell_text(f"{texts[at]}\n{text}") if texts[at] else shown or text
    return texts
