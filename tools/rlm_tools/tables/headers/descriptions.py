"""Rows under the names that describe the columns, such as their units, and are no records."""

import re

from rlm_tools.tables.headers.kinds import (
    Row,
    Rows,
    are_words,
    cell_kind,
    filled,
    heads_figures,
    heads_of_figures,
    records_among,
)
from rlm_tools.tables.headers.levels import MOST_LEVELS, fills_the_corner

_MOST_DESCRIPTIONS = 10


def count_descriptions(names: Row, rows: Rows) -> int:
    """How many of the first rows under a header hold units or the like, and are not records."""
    if len(rows) > 2 and _is_unit_of_periods(names, rows[0]) and fills_the_corner(names, rows[0], rows[1:]):
        return 1
    return max(_count_unlabelled(rows), _count_above_figures(rows))


def _count_unlabelled(rows: Rows) -> int:
    """Rows such as ",2023,2022" and ",(Unaudited)," above records that have labels."""
    count = next((at for at, row in enumerate(rows) if row[0]), 0)
    records = records_among(rows[count:])
    are_heads = (0 < filled(row) == len(list(heads_of_figures(row, records))) for row in rows[:count])
    return count if count <= MOST_LEVELS and all(are_heads) else 0


def _count_above_figures(rows: Rows) -> int:
    count = next((at for at, row in enumerate(rows) if {"number", "year"} & set(map(cell_kind, row))), 0)
    below = rows[count:]
    if len(below) < 2:
        return 0
    is_series = cell_kind(below[0][0]) in ("date", "year")
    # A row with only a label is a heading of the records, unless those are a time series.
    while count > 1 and not is_series and not any(rows[count - 1][1:]):
        count -= 1
    if not 0 < count <= _MOST_DESCRIPTIONS:
        return 0
    if not _are_header_labels([row[0] for row in rows[:count]], below[0][0], is_series):
        return 0
    # The first column is no evidence: ranks may run Gold, Silver, Bronze, 4.
    return count if heads_figures(rows[0][1:], [row[1:] for row in below]) else 0


def _is_unit_of_periods(names: Row, row: Row) -> bool:
    """As "Item, EUR, EUR" is under years that leave the corner empty."""
    are_periods = all(cell_kind(name) in ("year", "date") for name in names[1:])
    return are_periods and are_words(row) and len(set(row[1:])) == 1 < len(row[1:])


def _are_header_labels(labels: Row, record_label: str, is_series: bool) -> bool:
    """Whether rows that begin with `labels` can belong to the header, given how the first record begins."""
    if not are_words(labels):
        return False
    # Where records begin with a name, a row that has one is a record too.
    if are_words([record_label]) and any(re.match(r"\w", label) for label in labels):
        return False
    # Several rows are a header only above a time series, and if each has a label of its own.
    return len(labels) == 1 or (is_series and len(set(labels) - {""}) == len(labels))


def descriptions_note(rows: Rows) -> str:
    if len(rows) > 1:
        return f"the {len(rows)} rows under the header describe the columns, and are not counted as data"
    return f"the row under the header holds units, not data: {' | '.join(rows[0])}"
