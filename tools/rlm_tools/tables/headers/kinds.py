"""Tells a row of names from a record, by the kinds of its cells and of those below them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from rlm_tools.tables.columns import is_missing
from rlm_tools.values.cell_dates import read_dates
from rlm_tools.values.cell_numbers import read_number

Row = Sequence[str]
Rows = Sequence[Row]
Kind = Literal["year", "number", "date", "text"]
# It may have the mark of a footnote, or a word in brackets.
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?(?:[*†‡]+|\^\w+|[(\[]\w+[)\]]))?")
_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+|https?://\S+")


@lru_cache(maxsize=4096)
def cell_kind(cell: str) -> Kind:
    if not any(map(str.isnumeric, cell)):
        return "text"
    if _YEAR.fullmatch(cell):
        return "year"
    if re.fullmatch(r"\D+000s?\D*|000s", cell):  # the unit of a report, as in $000
        return "text"
    if read_number(cell):
        return "number"
    return "date" if read_dates([cell])[0] else "text"


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def padded(rows: Rows) -> list[list[str]]:
    """All at the width of the widest, and without spaces around their cells."""
    width = max(map(len, rows))
    return [[*map(str.strip, row), *[""] * (width - len(row))] for row in rows]


def are_words(row: Row) -> bool:
    return all(cell_kind(cell.strip()) == "text" for cell in row)


def has_number(row: Row) -> bool:
    return any(cell_kind(cell.strip()) == "number" for cell in row)


def values_in_column(rows: Rows, at: int) -> list[str]:
    cells = (row[at].strip() for row in rows if at < len(row))
    return [cell for cell in cells if not is_missing(cell)]


def holds_no_words(rows: Rows, at: int) -> bool:
    """Whether this column has figures or dates, and nothing else."""
    values = values_in_column(rows, at)
    return bool(values) and "text" not in map(cell_kind, values)


def heads_of_figures(row: Row, below: Rows) -> Iterator[int]:
    """The cells that differ in kind from a column of figures below them, as a word or a year does."""
    for at, cell in enumerate(map(str.strip, row)):
        if is_missing(cell) or cell_kind(cell) == "number":
            continue
        if holds_no_words(below, at) and cell_kind(cell) not in map(cell_kind, values_in_column(below, at)):
            yield at


def heads_figures(row: Row, below: Rows) -> bool:
    return next(heads_of_figures(row, below), None) is not None


def is_header(row: Row, below: Rows) -> bool:
    """A record has a figure, a date or an address like those below it, and no word over figures."""
    if not below:
        return are_words(row) or _numbers_columns(row)
    return (
        not is_like_those_below(row, below)
        or _numbers_columns(row)
        or heads_figures(row, records_among(below))
    )


def is_like_those_below(row: Row, below: Rows) -> bool:
    return any(_is_like(cell.strip(), values_in_column(below, at)) for at, cell in enumerate(row))


def comes_again(row: Row, below: Rows) -> bool:
    """Whether its words are among the values below, as "yes" or the "vs" between teams is.

    In another column, one word may be chance: "Manager" is both a name and a role.
    """
    others = [other for other in below if other != row]  # A header may be repeated whole.
    words = {at: cell for at, cell in enumerate(row) if at and cell and cell_kind(cell) == "text"}
    if any(other[at] == word for other in others for at, word in words.items()):
        return True
    return len({cell for other in others for cell in other[1:]}.intersection(words.values())) > 1


def records_among(rows: Rows) -> Rows:
    """Without further rows of the header, headings and notes, as far as figures tell them apart."""
    return [row for row in rows if has_number(row)] or rows


def _is_like(cell: str, column: Sequence[str]) -> bool:
    kind = cell_kind(cell)
    if kind == "text":
        return bool(column) and all(map(_ADDRESS.fullmatch, [cell, *column]))
    # "5 km" may be the name of a column of plain figures.
    has_unit = kind == "number" and has_letters(cell)
    if kind == "number" and not column:
        return not has_unit
    return any(cell_kind(other) != "text" and (has_letters(other) or not has_unit) for other in column)


def has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _numbers_columns(row: Row) -> bool:
    """Whether a label is followed by a run of years, or by 0 or 1 and so on upward, as ages or weeks are."""
    if len(row) < 4 or not all(re.fullmatch(r"\d{1,4} *", cell) for cell in row[1:]):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(row[1:])}
    if cell_kind(row[1].strip()) == "year":
        return len(steps) == 1 and steps != {0}
    return steps == {1} and int(row[1]) in (0, 1) and len(row) > 4
