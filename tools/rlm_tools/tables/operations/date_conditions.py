"""Comparing a column of dates with a period, such as a month, or with a time of day."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from rlm_tools.tables.column_types.dates import in_year
from rlm_tools.tables.columns import Column
from rlm_tools.tables.vectors import EPOCH, MICROSECOND, NO_MOMENT, all_micros, micros_of
from rlm_tools.values.dates import NO_YEAR, period


def date_comparison(column: Column, op: str, value: Any) -> Callable[[int], bool]:
    is_clock = bool(re.fullmatch(r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?", str(value)))
    if isinstance(value, datetime):
        start = value.replace(tzinfo=None)
        end = start + timedelta(microseconds=1)
    else:
        start, end = period(f"2000-01-01 {value}" if is_clock else str(value), column.cells)
    micros = all_micros(column.values)
    if is_clock:
        day = micros_of(start.date())
        micros = [each if each == NO_MOMENT else day + each % (86_400 * 10**6) for each in micros]
    elif (last := max(micros, default=NO_MOMENT)) != NO_MOMENT:
        first = min(filter(NO_MOMENT.__ne__, micros))
        start, end = _in_year_of(EPOCH + MICROSECOND * first, EPOCH + MICROSECOND * last, start, end)
    low, high = {
        "=": (start, end),
        "<": (datetime.min, start),
        "<=": (datetime.min, end),
        ">": (end, datetime.max),
        ">=": (start, datetime.max),
    }[op]
    span = range(micros_of(low), micros_of(high))
    return lambda row: micros[row] in span


def _in_year_of(first: datetime, last: datetime, start: datetime, end: datetime) -> tuple[datetime, datetime]:
    """If either names no year, move the period to the year in which it meets the column."""
    if start.year != NO_YEAR and (first.year != NO_YEAR or start.year == last.year):
        return start, end
    starts = [in_year(start, year) for year in range(first.year, last.year + 1)]
    meeting = [each for each in starts if first - (end - start) < each <= last] or starts[:1]
    if len(meeting) > 1 or end - start > timedelta(days=31):
        raise ValueError("the dates cannot be compared, since only one side names a year")
    return meeting[0], meeting[0] + (end - start)
