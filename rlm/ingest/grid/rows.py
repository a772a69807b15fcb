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
    """Non-empty text over the columns `first` to `last`. `carried` marks a copy of a merged cell above.

    `shown` is a number with what its format adds, such as a currency sign.
    """

    text: str
    first: int
    last: int
    carried: bool = False
    shown: str = ""


class GridRow(NamedTuple):
    """`is_header` says whether this is a header row, and is None if the file does not tell."""

    cells: list[GridCell]
    origin: LineOrigin | None = None
    is_header: bool | None = None
    is_total: bool = False
    is_hidden: bool = False


def texts_of(row: GridRow) -> list[str]:
    return list(map(_TEXT, row.cells))


def is_figure(text: str) -> bool:
    """Whether `text` is a number other than a year, which is as likely to be a column's name."""
    return bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def has_figure(row: GridRow) -> bool:
    return any(is_figure(cell.text) for cell in row.cells)


def under(cell: GridCell, row: GridRow) -> list[GridCell]:
    """The cells of `row` that share a column with `cell`."""
    return row.cells[
        bisect_left(row.cells, cell.first, key=LAST) : bisect_right(row.cells, cell.last, key=FIRST)
    ]


def spread_over(columns: list[int], row: GridRow) -> list[str]:
    """The row's text in each of these grid columns. A merged cell stands in all that it covers."""
    texts = [""] * len(columns)
    for cell in row.cells:
        first, end = bisect_left(columns, cell.first), bisect_right(columns, cell.last)
        texts[first:end] = [cell.text] * (end - first)
    return texts


def carry(cell: GridCell) -> list[GridCell]:
    """What a merged cell puts in its later rows: a copy, unless it is an amount, which must count once."""
    is_rank = cell.first == 0 and cell.text.isdigit()
    return [] if is_figure(cell.text) and not is_rank else [cell._replace(carried=True)]


def merge(rows: list[GridRow], merged: Mapping[Position, Position]) -> None:
    """Widens merged cells and copies them down. `merged` maps each range's top left to its bottom right."""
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
