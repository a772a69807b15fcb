"""Reducing a column to one value, and rows to groups."""

import math
from array import array
from collections import deque
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from rlm_tools.tables.columns import Column
from rlm_tools.tables.vectors import EPOCH, MICROSECOND, Coded, all_micros, picked
from rlm_tools.values.numbers import exact_sum, scaled


def percentile(values: Sequence[float], rank: float, between: bool = True) -> float:
    """`rank` runs from 0 to 100. Unless `between`, the result is one of the values."""
    if not 0 <= rank <= 100:
        raise ValueError(f"a percentile lies between 0 and 100, not at {rank}")
    ordered = sorted(values)
    if not between:
        return ordered[max(math.ceil(round(rank * len(ordered) / 100, 9)) - 1, 0)]
    low, share = divmod(round(rank * 10**6) * (len(ordered) - 1), 10**8)
    if not share:
        return ordered[low]
    return exact_sum([scaled(ordered[low], 10**8 - share, 10**8), scaled(ordered[low + 1], share, 10**8)])


def _variance(values: Sequence[float]) -> float | None:
    """Of a sample, as spreadsheets and databases give it."""
    mean = math.fsum(values) / len(values)
    return (
        math.fsum((float(value) - mean) ** 2 for value in values) / (len(values) - 1)
        if len(values) > 1
        else None
    )


REDUCERS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "count": len,
    "distinct": lambda values: len(
        {value.casefold() if isinstance(value, str) else value for value in values}
    ),
    "sum": exact_sum,
    "mean": lambda values: scaled(exact_sum(values), 1, len(values)),
    "median": lambda values: percentile(values, 50),
    "min": min,
    "max": max,
    "variance": _variance,
    "stddev": lambda values: (variance := _variance(values)) and math.sqrt(variance),
}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_HOUR, _DAY = 3600, 86_400
# For each period, the seconds within which its name cannot change, and that name.
PERIODS: dict[str, tuple[int, Callable[[datetime], str]]] = {
    "year": (_DAY, lambda day: str(day.year)),
    "quarter": (_DAY, lambda day: f"{day.year}-Q{(day.month + 2) // 3}"),
    "month": (_DAY, lambda day: day.isoformat()[:7]),
    "week": (_DAY, lambda day: f"{day:%G-W%V}"),
    "day": (_DAY, lambda day: day.isoformat()[:10]),
    "hour": (_HOUR, lambda moment: moment.isoformat(" ", "minutes")),
    "minute": (60, lambda moment: moment.isoformat(" ", "minutes")),
    "second": (1, lambda moment: moment.isoformat(" ", "seconds")),
    "weekday": (_DAY, lambda day: _WEEKDAYS[day.weekday()]),
    "hour of day": (_HOUR, lambda moment: f"{moment.hour:02}:00"),
}


def keys_of(column: Column, rows: Sequence[int], per: str | None) -> tuple[Coded[Any], str | None]:
    """The key of each row. Spellings that differ only in case go under the first, with a note."""
    entries, codes = column.distinct()
    if per:
        seconds, name = PERIODS[per]
        step = seconds * 10**6
        steps = Coded.of(map(step.__rfloordiv__, picked(Coded(all_micros(entries.values), codes), rows)))
        used, keys = steps.codes, [name(EPOCH + MICROSECOND * step * each) for each in steps.entries]
    else:
        codes = codes if rows == range(len(codes)) else array("i", picked(codes, rows))
        order = list(dict.fromkeys(codes))
        # As a rule the entries stand in the order of their first rows, and their codes can stay.
        used = codes if order == list(range(len(order))) else Coded.of(codes).codes
        keys = list(picked(entries.values, order))
    spellings: dict[str, str] = {}
    firsts = [spellings.setdefault(key.casefold(), key) if isinstance(key, str) else key for key in keys]
    merged = next((pair for pair in zip(firsts, keys, strict=True) if pair[0] != pair[1]), None)
    note = merged and f"values that differ only in case count as one, such as {merged[0]!r} and {merged[1]!r}"
    distinct = Coded.of(firsts)
    if len(distinct.entries) < len(keys):
        used = array("i", picked(distinct.codes, used))
    return Coded(distinct.entries, used), note


def gather(keys: Sequence[Coded[Any]], rows: Sequence[int]) -> dict[Any, Sequence[int]]:
    """The rows under each key, or each tuple of keys, in the order in which they first occur."""
    both = keys[0] if len(keys) == 1 else Coded.of(zip(*keys, strict=True))
    groups = [array("i") for _ in both.entries]
    deque(map(array.append, picked(groups, both.codes), rows), maxlen=0)
    return dict(zip(both.entries, groups, strict=True))
