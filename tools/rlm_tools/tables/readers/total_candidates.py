"""Choosing the rows that are worth trying as totals, so that a large table need not be typed for it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import Column, ColumnFormat
from rlm_tools.tables.operations.ordering import clock_kind
from rlm_tools.tables.readers.cells import Cells
from rlm_tools.tables.readers.figure_rows import NAMES_A_TOTAL, Totals, is_total_word
from rlm_tools.tables.readers.strays import stray_rows
from rlm_tools.tables.readers.totals import find_totals
from rlm_tools.tables.vectors import Coded, even_sample, flagged
from rlm_tools.values.cell_numbers import read_number

# In a table of more cells, only rows that look like totals are tried.
_FULLY_CHECKED_CELLS = 30_000
_CHECKED_COLUMNS = 100
_PROBED_CELLS = 40


def totals_and_strays(
    cells: Cells, sample: Cells, form: ColumnFormat, suspect_lines: Iterable[int], stated_lines: Iterable[int]
) -> tuple[Totals, list[int]]:
    """`suspect_lines` looked like totals to the reader, and the file itself marks `stated_lines` as such."""
    count, names = len(cells.lines), cells.names[:_CHECKED_COLUMNS]
    stated = _rows_at(cells.lines, stated_lines)
    candidates: Sequence[int] = range(count)
    if count * len(names) > _FULLY_CHECKED_CELLS:
        ends = [0, *range(max(count - 3, 0), count)]
        suspects = _rows_at(cells.lines, suspect_lines)
        for name in names:
            some = sample.column(name)
            suspects.update(_outlier_rows(cells, some, name, ends, form))
            if any(map(is_total_word, some.entries)):
                suspects.update(_labelled_rows(cells.column(name)))
        if not suspects:
            return Totals(sorted(stated), []), []
        candidates = sorted(suspects | stated | set(ends))
    columns = {name: cells.typed(name, cells.column(name), form) for name in names}
    if all(column.type != "number" for column in columns.values()):
        return _totals_of_times(columns, candidates, stated), []
    totals = find_totals(columns, candidates, stated)
    noted = {*totals.rows, *(row for row, _ in totals.remarks)}
    return totals, stray_rows(columns, [row for row in candidates if row not in noted])


def _labelled_rows(column: Coded[str]) -> Sequence[int]:
    return flagged(bytes(map(is_total_word, column.entries)), column.codes, range(len(column)))


def _totals_of_times(columns: dict[str, Column], candidates: Sequence[int], stated: set[int]) -> Totals:
    """The totals of a table of times, such as a timesheet. Times add up by chance, so a label is needed."""
    times = {name: numeric(column) for name, column in columns.items() if clock_kind(column)}
    labels = [column.cells for column in columns.values()] if times else []
    labelled = [row for row in candidates if any(NAMES_A_TOTAL.search(cells[row]) for cells in labels)]
    return find_totals(columns | times, labelled, stated)


def _outlier_rows(
    cells: Cells, sample: Sequence[str], name: str, rows: list[int], form: ColumnFormat
) -> list[int]:
    """The rows with a figure far above nearly all others of its column, as a total of many would be."""
    others = (read_number(cell, form.mark) for cell in even_sample(sample, _PROBED_CELLS))
    sizes = sorted(abs(other.value) for other in others if other)
    if not sizes:
        return []
    least = 10 * sizes[len(sizes) * 9 // 10]
    figures = {row: read_number(cells.cell(name, row), form.mark) for row in rows}
    return [row for row, figure in figures.items() if figure and abs(figure.value) > least]


def _rows_at(lines: Sequence[int], wanted: Iterable[int]) -> set[int]:
    places = ((bisect_left(lines, line), line) for line in wanted)
    return {row for row, line in places if row < len(lines) and lines[row] == line}
