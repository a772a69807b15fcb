"""Typesetters align figures by putting "$" and ")" in cells of their own."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rlm.ingest.grid.rows import CLOSERS, OPENERS, SIGNS, GridCell, GridRow, has_figure, texts_of, under
from rlm_tools.tables.headers import SEARCHED_ROWS


def with_signs_joined(rows: Sequence[GridRow]) -> list[GridRow]:
    """Each lone sign joins its figure, unless the two stand under different names."""
    names = [row for row in rows[:SEARCHED_ROWS] if not _has_amounts(row)]
    return [row if SIGNS.isdisjoint(texts_of(row)) else _joined(row, names) for row in rows]


def _has_amounts(row: GridRow) -> bool:
    """Else a sign may be a column's name. An amount may be a dash, or look like a year."""
    pairs = pairwise(texts_of(row))
    return has_figure(row) or any(sign in OPENERS and re.match(r"[\d—–-]", text) for sign, text in pairs)


def _joined(row: GridRow, names: Sequence[GridRow]) -> GridRow:
    if not _has_amounts(row):
        return row
    cells = row.cells[:1]
    for cell in row.cells[1:]:
        before = cells[-1]
        if (before.text in OPENERS or cell.text in CLOSERS) and not _names_differ(before, cell, names):
            last = before.last if cell.text in CLOSERS else cell.last
            cells[-1] = GridCell(before.text + cell.text, before.first, last)
        else:
            cells.append(cell)
    return row._replace(cells=cells)


def _names_differ(left: GridCell, right: GridCell, names: Sequence[GridRow]) -> bool:
    both = GridCell("", left.first, right.last)
    pairs = (pair for row in names for pair in pairwise(under(both, row)))
    return any(_overlap(left, one) and _overlap(right, other) for one, other in pairs)


def _overlap(one: GridCell, other: GridCell) -> bool:
    return one.first <= other.last and other.first <= one.last
