"""Finds the tables, lists and remarks that stand on one sheet."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, groupby, pairwise

from rlm.ingest.grid import write_paragraphs, write_table
from rlm.ingest.grid.rows import FIRST, GridCell, GridRow, has_figure, is_figure, texts_of, under
from rlm.ingest.markdown import Markdown
from rlm_tools.tables.headers.kinds import heads_figures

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
    """Whether `block` has a new header: no numbers, and either new columns or words where numbers are."""
    at, first = next((at, row) for at, row in enumerate(block) if len(row.cells) > 1)
    repeats = not (at or titled) and texts_of(first) in map(texts_of, table[:3])
    if has_figure(first) or repeats:
        return False
    if _is_wider(first, table):
        return len(table) == 1 or len(block) > 1
    below = block[at + 1 : at + 4]
    return bool(below) and (_heads_figures(first, table[1:][-3:]) or _heads_figures(first, below))


def _heads_figures(row: GridRow, others: list[GridRow]) -> bool:
    records = filter(has_figure, others)
    below = [[" ".join(one.text for one in under(cell, other)) for cell in row.cells] for other in records]
    return heads_figures(texts_of(row), below)


def _is_wider(row: GridRow, table: list[GridRow]) -> bool:
    known = {n for each in table[:20] for cell in each.cells for n in range(cell.first, cell.last + 1)}
    return any(cell.first not in known for cell in row.cells)
