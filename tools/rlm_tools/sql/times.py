"""SQL functions for times. SQLite keeps them as text, where `a - b` would subtract only the years."""

from collections.abc import Callable
from datetime import datetime, timedelta
from operator import attrgetter

from rlm_tools.values.clocks import read_clock

_PARTS: dict[str, Callable[[datetime], int]] = {
    **{name: attrgetter(name) for name in ("year", "month", "day", "hour", "minute")},
    "quarter": lambda moment: (moment.month + 2) // 3,
    "week": lambda moment: moment.isocalendar().week,
}
TIME_PARTS = tuple(_PARTS)
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400}


def _moment(value: object) -> datetime | None:
    """A time of day alone is on the first day of 2000, as in SQLite's own functions."""
    text = str(value)
    if text[2:3] == ":" and (clock := read_clock(text)):
        return datetime(2000, 1, 1) + timedelta(seconds=clock.value)
    try:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        return None


def iso_time(cell: object, is_stopwatch: int) -> str | None:
    """8:45 AM as 08:45:00, which the functions for times can read."""
    found = read_clock(str(cell), bool(is_stopwatch))
    if not found or not 0 <= found.value <= _SECONDS["days"]:
        return None
    if found.value == _SECONDS["days"]:
        return "24:00:00"
    return (datetime.min + timedelta(seconds=found.value)).time().isoformat()


def _between(unit: int) -> Callable[[object, object], float | None]:
    def between(start: object, end: object) -> float | None:
        first, last = _moment(start), _moment(end)
        if first is None or last is None:
            return None
        span = abs(last - first).total_seconds() / unit
        return int(span) if span.is_integer() else span

    return between


def _of_moment(part: Callable[[datetime], int | str]) -> Callable[[object], int | str | None]:
    return lambda value: part(moment) if (moment := _moment(value)) else None


# By name and number of arguments.
TIME_FUNCTIONS: dict[tuple[str, int], Callable[..., float | str | None]] = {
    ("dayname", 1): _of_moment(lambda moment: moment.strftime("%A")),
    ("monthname", 1): _of_moment(lambda moment: moment.strftime("%B")),
    **{(f"{name}_between", 2): _between(unit) for name, unit in _SECONDS.items()},
    **{(name, 1): _of_moment(part) for name, part in _PARTS.items()},
}
# All functions that take a date or a time: SQLite's and ours.
DATE_FUNCTIONS = {"date", "time", "datetime", "julianday", "strftime", *(name for name, _ in TIME_FUNCTIONS)}
