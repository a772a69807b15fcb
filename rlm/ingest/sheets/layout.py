"""Finds the tables, lists and remarks that stand on one sheet."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from rlm.ingest.grid import write_paragraphs, write_table
from rlm.ingest.grid.rows import FIRST, GridCell, GridRow, has_figure, is_figure, spread_over, texts_of
from rlm.ingest.markdown import Markdown
from rlm_tools.tables.headers.stacked import COLUMNS_COMPARED, begins_table
from rlm_tools.tables.headers.start import ROWS_COMPARED

# Only this many empty columns are tried as borders between tables, since each costs a pass over all rows.
_MAX_GAPS = 6
_SAMPLED_ROWS = 50


def write_rows(rows: list[GridRow], out: Markdown) -> None:
    for side in _side_by_side(rows):
        _write_from_top_down(side, out)


def _side_by_side(rows: list[GridRow]) -> Iterator[list[GridRow]]:
    """Splits the rows at each empty column that separates two tables, and is not a spacer within one."""
    filled = sorted(set(map(FIRST, chain.from_iterable(row.cells for row in rows))))
    gaps = [column for before, column in pairwise(filled) if column > before + 1]
    for gap in gaps[:_MAX_GAPS]:
        cuts = [bisect_left(row.cells, gap, key=FIRST) for row in rows]
        left = [row.cells[:cut] for row, cut in zip(rows, cuts, strict=True)]
        right = [row.cells[cut:] for row, cut in zip(rows, cuts, strict=True)]
        # The halves of one table would end on the same row.
        if _wide_rows(left)[-1:] != _wide_rows(right)[-1:] and _is_own_table(right) and _is_own_table(left):
            yield [row._replace(cells=cells) for row, cells in zip(rows, left, strict=True)]
            rows = [row._replace(cells=cells) for row, cells in zip(rows, right, strict=True)]
    yield rows


def _wide_rows(side: list[list[GridCell]]) -> list[int]:
    return [number for number, cells in enumerate(side) if len(cells) > 1]


def _is_own_table(side: list[list[GridCell]]) -> bool:
    """Whether `side` is an unbroken run of rows, most of which have a label and then a number."""
    wide = _wide_rows(side)
    if len(wide) < 2 or not all(side[wide[0] : wide[-1]]):
        return False
    body = [GridRow(side[number]) for number in wide[1:_SAMPLED_ROWS]]
    return 2 * sum(not is_figure(row.cells[0].text) and has_figure(row) for row in body) > len(body)


def _write_from_top_down(rows: list[GridRow], out: Markdown) -> None:
    """Writes stacked tables. Empty rows end a table only if a header follows. Lone cells between are text."""
    table: list[GridRow] = []
    loose: list[GridRow] = []
    for block in _blocks(rows):
        if all(len(row.cells) == 1 for row in block):
            loose += block
            continue
        if table and not _begins_table(block, table, titled=bool(loose)):
            table += loose + block
        else:
            write_table(table, out)
            write_paragraphs(loose, out)
            table = block
        loose = []
    write_table(table, out)
    if table:
        write_paragraphs(loose, out)
    else:
        _write_list(loose, out)


def _write_list(rows: list[GridRow], out: Markdown) -> None:
    """A sheet of one column is a table under its first cell."""
    if len(rows) < 3 or len({row.cells[0].first for row in rows}) > 1 or has_figure(rows[0]):
        write_paragraphs(rows, out)
        return
    out.origin = rows[0].origin
    out.header([rows[0].cells[0].text])
    for row in rows[1:]:
        out.origin = row.origin
        out.row([row.cells[0].shown or row.cells[0].text], row.is_total, row.is_hidden)


def _blocks(rows: list[GridRow]) -> Iterator[list[GridRow]]:
    return (list(block) for filled, block in groupby(rows, key=lambda row: bool(row.cells)) if filled)


def _begins_table(block: list[GridRow], table: list[GridRow], titled: bool) -> bool:
    at = next(at for at, row in enumerate(block) if len(row.cells) > 1)
    own, above = block[at : at + ROWS_COMPARED], table[:ROWS_COMPARED]
    # A quick way out, since a sheet may have an empty row after each record.
    if has_figure(own[0]) or len(own) == 1:
        return False
    # Under a title, even the same names begin a table of their own.
    if at or titled:
        above = [row for row in above if texts_of(row) != texts_of(own[0])] or above
    columns = sorted({cell.first for row in (*own, *above) for cell in row.cells})[:COLUMNS_COMPARED]
    rows = [spread_over(columns, row) for row in (*own, *above)]
    # On a sheet, an empty row is seldom a mere gap between records.
    return begins_table(rows[: len(own)], rows[len(own) :], stands_apart=True)
