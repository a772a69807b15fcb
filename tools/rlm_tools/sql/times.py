"""SQL functions for times. SQLite keeps them as text, where `a - b` would subtract only the years."""

from collections.abc import Callable
from datetime import datetime

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400}


def _moment(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(value)).replace(tzinfo=None)
    except ValueError:
        return None


def _between(unit: int) -> Callable[[object, object], float | None]:
    def between(start: object, end: object) -> float | None:
        first, last = _moment(start), _moment(end)
        if first is None or last is None:
            return None
        span = abs(last - first).total_seconds() / unit
        return int(span) if span.is_integer() else span

    return between


def _part(name: str) -> Callable[[object], int | None]:
    return lambda value: getattr(_moment(value), name, None)


# By name and number of arguments.
TIME_FUNCTIONS: dict[tuple[str, int], Callable[..., float | None]] = {
    **{(f"{name}_between", 2): _between(unit) for name, unit in _SECONDS.items()},
    **{(name, 1): _part(name) for name in ("year", "month", "day", "hour", "minute")},
}
