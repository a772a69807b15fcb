"""Rows that count as data, though they look like a heading, a note or a further row of the header."""

from collections.abc import Mapping, Sequence

from rlm_tools.tables.columns import Column, is_missing
from rlm_tools.tables.readers.figure_rows import holds_figures

# With fewer, a record that lacks its figures is too like a heading.
_LEAST_FIGURES = 2


def stray_rows(columns: Mapping[str, Column], rows: Sequence[int]) -> list[int]:
    """Those of `rows` that have no figure, and are either mostly empty or the first, with words instead."""
    own = [column for name, column in columns.items() if name != "section"]
    figures = [column for column in own if holds_figures(column)]
    if len(figures) < _LEAST_FIGURES:
        return []
    # An id, a year or a date shows that a row is a record.
    typed = [column for column in own if column.type != "text"]
    strays = []
    for row in rows:
        if any(column.values[row] is not None for column in typed):
            continue
        is_sparse = 2 * sum(bool(column.cells[row]) for column in own) <= len(own)
        is_header = row == rows[0] and not any(is_missing(column.cells[row]) for column in figures)
        if is_sparse or is_header:
            strays.append(row)
    return strays if 2 * len(strays) < len(rows) else []
