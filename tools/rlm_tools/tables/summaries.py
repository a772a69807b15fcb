"""Reducing a column to one value, and rows to groups."""

import statistics
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from rlm_tools.dates import as_datetime
from rlm_tools.numbers import exact_sum, scaled

REDUCERS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "count": len,
    "distinct": lambda values: len(set(values)),
    "sum": exact_sum,
    "mean": lambda values: scaled(exact_sum(values), 1, len(values)),
    "median": statistics.median,
    "min": min,
    "max": max,
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
PERIODS: dict[str, Callable[[date], str]] = {
    "year": lambda day: str(day.year),
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "month": lambda day: day.isoformat()[:7],
    "day": lambda day: day.isoformat()[:10],
    "hour": lambda day: as_datetime(day).isoformat(" ", "hours") + ":00",
    "minute": lambda day: as_datetime(day).isoformat(" ", "minutes"),
    "second": lambda day: as_datetime(day).isoformat(" ", "seconds"),
    "weekday": lambda day: _WEEKDAYS[day.weekday()],
    "hour of day": lambda day: f"{as_datetime(day).hour:02}:00",
}


def gather(keys: Sequence[Any], rows: Sequence[int]) -> tuple[dict[Any, list[int]], str | None]:
    """The rows under each key. Spellings that differ only in case go under the first, with a note."""
    exact: dict[Any, list[int]] = {}
    for key, row in zip(keys, rows, strict=True):
        exact.setdefault(key, []).append(row)
    groups: dict[Any, list[int]] = {}
    spellings: dict[str, str] = {}
    note = None
    for key, members in exact.items():
        first = spellings.setdefault(key.casefold(), key) if isinstance(key, str) else key
        if first != key:
            note = note or f"values that differ only in case count as one, such as {first!r} and {key!r}"
        groups.setdefault(first, []).extend(members)
    return groups, note
