"""A table as its figures and their labels, for telling records from the rows that only sum up or describe."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from rlm_tools.tables.columns import Column, is_missing
from rlm_tools.values.deferred import deferred_pattern

TOTAL_WORDS = (
    "totals?|subtotals?|totaal|totale|totalt|sum|summe|suma|summa|gesamt|insgesamt|razem|celkem|toplam"
    "|итого|всего|合計|合计|总计|總計|小計|小计|합계"
)
NAMES_A_TOTAL = deferred_pattern(rf"(?i)\b(?:{TOTAL_WORDS})\b")
_IS_TOTAL_WORD = deferred_pattern(rf"(?i)\W*(?:(?:grand |sub-|overall )?(?:{TOTAL_WORDS})|all|overall)\W*")


class Totals(NamedTuple):
    """`remarks` are rows that the user should look at, each with the rest of a sentence about it."""

    rows: list[int]
    remarks: list[tuple[int, str]]


class FigureRows(NamedTuple):
    figures: Mapping[str, Sequence[float | None]]
    labels: Sequence[Sequence[str]]
    sections: Sequence[str] | None
    candidates: set[int]
    stated: set[int]

    def words(self, row: int) -> list[str]:
        return [cells[row] for cells in self.labels if not is_missing(cells[row])]

    def label(self, row: int) -> str:
        words = self.words(row)
        return next(filter(_IS_TOTAL_WORD.fullmatch, words), words[0] if words else "")

    def numbers(self, row: int) -> list[float | None]:
        return [values[row] for values in self.figures.values()]


def is_total_word(cell: str) -> bool:
    return bool(_IS_TOTAL_WORD.fullmatch(cell))


def holds_figures(column: Column) -> bool:
    years = (value in range(1900, 2100) for value in column.values[:50] if isinstance(value, int | float))
    if column.type != "number" or all(years):
        return False
    some = [value for value in column.values[:50] if value is not None]
    return len(some) < 3 or any(later - earlier != 1 for earlier, later in pairwise(some))  # no row numbers
