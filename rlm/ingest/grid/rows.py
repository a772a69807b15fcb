"""The cells and rows that every format's tables are first read as."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from rlm_tools.documents.source import LineOrigin

CURRENCY_SIGNS = {"$", "€", "£", "¥", "₹", "US$"}
# What may stand in a cell of its own, before or after its figure.
OPENERS = CURRENCY_SIGNS | {"(", "$(", "$ ("}
CLOSERS = {")", "%", ")%", "%)"}
SIGNS = OPENERS | CLOSERS
FIRST, LAST, _TEXT = attrgetter("first"), attrgetter("last"), attrgetter("text")
_FIGURE = re.compile(r"[-+−–($€£¥₹ ]*\.?\d[\d.,' ]*(?:e[-+]?\d+)?[ %)€*]*")
_YEAR = re.compile(r"(?:19|20)\d\d")

# The row and the column of a cell, from 0.
Position = tuple[int, int]


class GridCell(NamedTuple):
    """Text that is not empty, over the columns `first` to `last`. `carried` down from a merged cell above.

    A figure may be `shown` with what its format adds, such as a currency.
    """

    text: str
    first: int
    last: int
    carried: bool = False
    shown: str = ""


class GridRow(NamedTuple):
    """`heads` says whether this is a header row, where the format itself tells."""

    cells: list[GridCell]
    origin: LineOrigin | None = None
    heads: bool | None = None
    is_total: bool = False
    is_hidden: bool = False


def texts_of(row: GridRow) -> list[str]:
    return list(map(_TEXT, row.cells))


def is_figure(text: str) -> bool:
    """A number that is data. A year is as likely to head a column."""
    return bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def has_figure(row: GridRow) -> bool:
    return any(is_figure(cell.text) for cell in row.cells)


def under(cell: GridCell, row: GridRow) -> list[GridCell]:
    """The cells of `row` that share a column with `cell`."""
    return row.cells[
        bisect_left(row.cells, cell.first, key=LAST) : bisect_right(row.cells, cell.last, key=FIRST)
    ]


def carry(cell: GridCell) -> list[GridCell]:
    """A merged cell in a later row: a label holds for every row, but a figure must be summed once."""
    is_rank = cell.first == 0 and cell.text.isdigit()
    return [] if is_figure(cell.text) and not is_rank else [cell._replace(carried=True)]


def merge(rows: list[GridRow], merged: Mapping[Position, Position]) -> None:
    """Widen cells and carry them down. `merged` leads from the top left of a range to its bottom right."""
    carried: dict[int, list[GridCell]] = {}
    for number in sorted({number for number, _ in merged if number < len(rows)}):
        cells = rows[number].cells
        for at, cell in enumerate(cells):
            bottom, last = merged.get((number, cell.first), (number, cell.first))
            cells[at] = cell._replace(last=last)
            for below in range(number + 1, min(bottom + 1, len(rows))):
                carried.setdefault(below, []).extend(carry(cells[at]))
    for number, above in carried.items():
        if cells := rows[number].cells:
            own = {cell.first for cell in cells}
            cells += [cell for cell in above if cell.first not in own]
            cells.sort(key=FIRST)
