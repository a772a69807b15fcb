"""Dates that a query spells differently from how SQLite holds them, such as '2024-02' or '4 March 2024'."""

import re
from datetime import timedelta
from typing import Any

from rlm_tools.sql.storage import stored
from rlm_tools.tables.columns import Column
from rlm_tools.tables.operations.conditions import values_passing
from rlm_tools.values.dates import period

_PROBED_CELLS = 5


def needs_translating(column: Column, literal: object) -> bool:
    """Whether the literal names a date or period that SQLite would compare wrongly with this column."""
    text = str(literal)
    if column.type == "text" or not _days_in(text):
        return False
    if column.type == "number":  # such as 20240301, or a Unix time
        return not text.isdigit()
    if re.fullmatch(r"\d{4}-\d\d", text):  # A column of months holds it as the month's first day.
        return any(_days_in(cell) > 1 for cell in column.distinct()[0].cells[:_PROBED_CELLS])
    return not re.match(r"\d{4}(?:$|-\d\d-\d\d)", text)


def values_within(column: Column, op: str, literal: object) -> list[Any]:
    """The column's distinct values for which `value op literal` holds, as SQLite stores them."""
    return list(map(stored, values_passing(column, op, str(literal))))


def period_bound(column: Column, literal: object, is_end: bool) -> object:
    """The column's last value up to the period's end, or else its first from the period's start."""
    if is_end:
        return max(values_within(column, "<=", literal), default=-1)
    # In SQLite, this comes after every date and every number.
    return min(values_within(column, ">=", literal), default="~")


def _days_in(text: str) -> float:
    """The length of the period that it names, or 0."""
    try:
        start, end = period(text)
    except ValueError:
        return 0
    return (end - start) / timedelta(days=1)
