"""A chart as plain data. The sandbox only describes it; the host draws it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from rlm_tools.results.tool_warnings import warn

KINDS = ("bar", "line", "point")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_SPELLINGS = {"scatter": "point", "column": "bar"}
# Beyond this many, bars over time are too thin to read.
_MOST_BARS = 60


def chart(table: Any, x: str, y: str | list[str], kind: str | None = None) -> dict[str, Any]:
    """A chart of column `y` (or several) over `x`, to give to FINAL. `kind`: bar, line or point."""
    series = [y] if isinstance(y, str) else list(y)
    if not series or x in series:
        raise ValueError('x and y name different columns: chart(t.group("day"), "key", "value")')
    columns = _columns(table, [x, *series])
    for name in series:
        if odd := [v for v in columns[name] if v is not None and not isinstance(v, int | float)]:
            raise ValueError(f'y has to hold numbers, but "{name}" holds {odd[0]!r}')
    rows = _rows_with(x, columns)
    keys = [row[x] for row in rows]
    order = _order_of(keys)
    if order:
        rows.sort(key=lambda row: order(row[x]))
    return {"chart": _kind(kind, keys, order is not None), "x": x, "y": series, "rows": rows}


def _rows_with(x: str, columns: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    placed = [row for row in rows if row[x] is not None]
    if not placed:
        raise ValueError("there is no row to draw")
    if len(placed) < len(rows):
        warn(f'{len(rows) - len(placed)} rows have no value for "{x}" and are not in the chart')
    return placed


def _order_of(keys: Sequence[Any]) -> Callable[[Any], Any] | None:
    """What to sort by, if the keys have an order of their own."""
    if all(isinstance(key, int | float) for key in keys):
        return lambda number: number
    if all(key in WEEKDAYS for key in keys):
        return WEEKDAYS.index
    return str if all(map(_is_time, keys)) else None


def _columns(table: Any, names: Sequence[str]) -> dict[str, list[Any]]:
    if hasattr(table, "columns"):
        return {name: table.values(name) for name in names}
    if isinstance(table, str) or not isinstance(table, Iterable):
        raise TypeError("chart() takes a table, a list of rows or a dict of counts")
    rows = table.items() if isinstance(table, Mapping) else table
    records = [row if isinstance(row, Mapping) else dict(zip(names, row, strict=False)) for row in rows]
    return {name: [record[name] for record in records] for name in names}


def _kind(asked: str | None, keys: Sequence[Any], is_ordered: bool) -> str:
    if asked:
        word = str(asked).lower().removesuffix("s")
        if (kind := _SPELLINGS.get(word, word)) not in KINDS:
            raise ValueError(f"kind={asked!r} is unknown. Use one of: {', '.join(KINDS)}")
        return kind
    if len(set(keys)) < len(keys):
        return "point"
    return "line" if is_ordered and len(keys) > _MOST_BARS else "bar"


def _is_time(key: object) -> bool:
    """A date, or a period as `group` and `strftime` write it: 2024-Q1, 2024-03, 06:00, 06."""
    return isinstance(key, date) or bool(re.fullmatch(r"\d{4}(-[QW]?\d[\d :T.-]*)?|\d\d(:\d\d)*", str(key)))
