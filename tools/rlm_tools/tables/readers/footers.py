"""Rows at the ends of a table that are no sums, and yet may be no records: a mean, a balance, a budget."""

import math
import statistics
from collections.abc import Callable, Sequence
from itertools import filterfalse

from rlm_tools.tables.readers.figure_rows import NAMES_A_TOTAL, FigureRows, Totals, is_total_word
from rlm_tools.tables.vectors import picked
from rlm_tools.values.deferred import deferred_pattern

_IS_STATISTIC = deferred_pattern(r"(?i)\W*(?:average|avg|mean|median|max(?:imum)?|min(?:imum)?|count)\W*")
_STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {
    "sum": math.fsum,
    "mean": statistics.fmean,
    "max": max,
    "min": min,
    "count": len,
    "median": statistics.median,
}
_FOOTER_ROWS = 7


def undated_footer(table: FigureRows, dates: Sequence[str], totals: set[int]) -> Totals:
    """The last rows, if they lack the date that all records begin with: "Budget" or "Closing balance".

    After the last total they are set aside. Without one, they may be records that are still pending.
    """
    count = len(dates)
    last = next((row for row in reversed(range(count)) if dates[row] and row not in totals), 0)
    if not 0 < count - last - 1 <= _FOOTER_ROWS or last < 2 or not all(dates[:last]):
        return Totals([], [])
    last_total = max([last, *totals])
    rows = [row for row in range(last_total + 1, count) if any(table.numbers(row))]
    if not rows:
        return Totals([], [])
    # A charge after the total of a part belongs to the sum, and a row with several texts is a record.
    label = table.label(last_total)
    is_whole = is_total_word(label) and not label.casefold().startswith("sub")
    are_totals = all(NAMES_A_TOTAL.search(table.label(row)) for row in rows)
    if last_total > last and (is_whole or are_totals) and all(len(table.words(row)) <= 1 for row in rows):
        return Totals(rows, [(rows[0], "has no date and follows the total, so the data ends before it")])
    return Totals([], [(rows[0], "has no date, unlike the rows above it, but counts as data")])


def remarks_on_ends(table: FigureRows, totals: set[int], count: int) -> list[tuple[int, str]]:
    """A first or last row whose label says that it sums up, though arithmetic does not bear that out."""
    remarks = []
    for row in {0, count - 1} - totals if count > 3 else ():
        label, (first, *_) = table.label(row), table.figures.values()
        follows_total = row - 1 in totals and is_total_word(table.label(row - 1))
        if NAMES_A_TOTAL.search(label) and (follows_total or _exceeds_the_rest(first, row)):
            remarks.append((row, f"is labelled {label!r}, but counts as data"))
    return remarks


def _exceeds_the_rest(values: Sequence[float | None], row: int) -> bool:
    return 2 * (values[row] or 0) > sum(abs(value) for value in values if value)


def count_closing_statistics(table: FigureRows, count: int, totals: set[int]) -> int:
    """How many of the last rows give the mean, the greatest and so on of those before them."""
    for size in range(min(6, count - 3), 0, -1):
        rows = range(count - size, count)
        if table.candidates.issuperset(rows):
            before = list(filterfalse(totals.__contains__, range(count - size)))
            if _are_statistics(table, rows, before):
                return size
    return 0


def _are_statistics(table: FigureRows, rows: range, before: Sequence[int]) -> bool:
    data = [[n for n in picked(values, before) if n is not None] for values in table.figures.values()]
    kinds = {_statistic(table.numbers(row), data) for row in rows}
    if None in kinds or len(kinds) < len(rows):
        return False
    if {"sum", "mean"} <= kinds:
        return True
    labels = map(table.label, rows)
    is_labelled = all(_IS_STATISTIC.fullmatch(label) or is_total_word(label) for label in labels)
    return is_labelled and (len(rows) > 1 or kinds == {"mean"})


def _statistic(figures: Sequence[float | None], data: Sequence[Sequence[float]]) -> str | None:
    pairs = [(figure, run) for figure, run in zip(figures, data, strict=True) if figure is not None and run]
    for kind, reduce in _STATISTICS.items():
        if pairs and all(_is_result(figure, reduce(run), kind == "mean") for figure, run in pairs):
            return kind
    return None


def _is_result(figure: float, exact: float, may_be_rounded: bool) -> bool:
    if may_be_rounded and figure % 1 and figure in (round(exact, 1), round(exact, 2)):
        return True
    return math.isclose(figure, exact, rel_tol=0.005 if may_be_rounded else 1e-9)
