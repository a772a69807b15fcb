"""Recognises tables and charts among values, which come from a cell and may hold anything."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rlm.repl.sandboxes import answer_text
from rlm_tools.results.charts import KINDS


class Grid(NamedTuple):
    names: list[str]
    rows: list[list[Any]]


class Chart(NamedTuple):
    """Each of `series` has a number or None for each of `labels`."""

    kind: str
    x: str
    labels: list[Any]
    series: dict[str, list[float | None]]


def as_chart(value: Any) -> Chart | None:
    match value:
        case {"chart": str(kind), "x": str(x), "y": [_, *_] as names, "rows": [_, *_] as rows}:
            if kind not in KINDS or not all(isinstance(name, str) for name in names):
                return None
            if all(_can_plot(row, x, names) for row in rows):
                series = {name: [row.get(name) for row in rows] for name in names}
                return Chart(kind, x, [row[x] for row in rows], series)
    return None


def _can_plot(row: object, x: str, names: Sequence[str]) -> bool:
    return isinstance(row, dict) and x in row and all(_is_drawable(row.get(name)) for name in names)


def _is_drawable(number: object) -> bool:
    return number is None or (isinstance(number, int | float) and abs(number) < 1e300)


def is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) and row for row in value)


def as_grid(value: Any) -> Grid:
    """Any value as rows: one for each key of a dict or item of a list, and one for a single value."""
    if as_chart(value):
        value = value["rows"]
    if isinstance(value, dict):
        return _keyed_grid(value)
    if is_records(value):
        names = list(dict.fromkeys(name for row in value for name in row))
        return Grid(names, [[row.get(name) for name in names] for row in value])
    return _listed_grid(value if isinstance(value, list) else [value])


def _keyed_grid(items: dict[str, Any]) -> Grid:
    if is_records(list(items.values())) and not any("key" in row for row in items.values()):
        return as_grid([{"key": key, **row} for key, row in items.items()])
    return Grid(["key", "value"], [[key, item] for key, item in items.items()])


def _listed_grid(items: list[Any]) -> Grid:
    if items and all(isinstance(item, list) for item in items):
        width = max(map(len, items))
        names = [f"Column {number}" for number in range(1, width + 1)]
        return Grid(names, [item + [None] * (width - len(item)) for item in items])
    return Grid(["value"], [[item] for item in items])


def as_cell(value: Any) -> str:
    return "" if value is None else answer_text(value)
