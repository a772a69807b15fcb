"""Gathering rows into groups, and reducing each group to a value."""

from array import array
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from rlm_tools.results.charts import WEEKDAYS
from rlm_tools.results.tool_warnings import warn
from rlm_tools.tables.columns import Column
from rlm_tools.tables.operations.aggregates import REDUCERS
from rlm_tools.tables.operations.selection import Selection, operands
from rlm_tools.tables.preaggregated import Preaggregated
from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import (
    EPOCH,
    MICROSECOND,
    Coded,
    all_micros,
    as_value,
    filled_flags,
    flagged,
    picked,
)
from rlm_tools.values.numbers import exact_sum, scaled

Groups = dict[Any, Sequence[int]]

_HOUR, _DAY = 3600, 86_400
# For each period, the seconds within which its name cannot change, and that name.
_PERIODS: dict[str, tuple[int, Callable[[datetime], str]]] = {
    "year": (_DAY, lambda day: str(day.year)),
    "quarter": (_DAY, lambda day: f"{day.year}-Q{(day.month + 2) // 3}"),
    "month": (_DAY, lambda day: day.isoformat()[:7]),
    "week": (_DAY, lambda day: f"{day:%G-W%V}"),
    "day": (_DAY, lambda day: day.isoformat()[:10]),
    "hour": (_HOUR, lambda moment: moment.isoformat(" ", "minutes")),
    "minute": (60, lambda moment: moment.isoformat(" ", "minutes")),
    "second": (1, lambda moment: moment.isoformat(" ", "seconds")),
    "weekday": (_DAY, lambda day: WEEKDAYS[day.weekday()]),
    "hour of day": (_HOUR, lambda moment: f"{moment.hour:02}:00"),
}


class GroupValues(NamedTuple):
    """The value under each key, and the rows of `store` that it comes from."""

    values: Mapping[Any, Any]
    groups: Groups
    store: Store


def aggregate_groups(
    selection: Selection, by: Sequence[str], per: str | None, name: str | None, how: str
) -> GroupValues:
    if name and how in ("sum", "mean"):
        selection.report_currencies(name, by)
    if merged := _preaggregated(selection, by, name, how):
        groups = groups_of(Selection.whole(merged), by, per)
        values = {key: _of_groups(merged, rows, name, how) for key, rows in groups.items()}
        return GroupValues(values, groups, merged)
    groups = groups_of(selection, by, per)
    if name is None:
        return GroupValues({key: len(rows) for key, rows in groups.items()}, groups, selection.store)
    column = selection.to_reduce(name, how)
    entries, codes = column.distinct()
    is_filled = filled_flags(entries.values)
    groups = {key: flagged(is_filled, codes, rows) for key, rows in groups.items()}
    return GroupValues(_reduced(groups, column, how), groups, selection.store)


def _reduced(groups: Groups, column: Column, how: str) -> dict[Any, Any]:
    values = column.values if column.type == "date" else operands(column)
    results = {}
    for key, rows in groups.items():
        if rows or how in ("count", "distinct"):
            results[key] = as_value(REDUCERS[how](list(picked(values, rows))))
    return {key: result for key, result in results.items() if result is not None}


def _preaggregated(
    selection: Selection, by: Sequence[str], name: str | None, how: str
) -> Preaggregated | None:
    """A short cut for all rows of a large table, unless single cells may need warnings."""
    store = selection.store
    if not store.is_sampled or selection.rows != range(len(store.lines())):
        return None
    if name is not None and how not in ("sum", "mean"):
        return None
    keys = [store.find(each) for each in by]
    summed = [] if name is None else [store.find(name)]
    if set(summed) & set(keys) or not (merged := Preaggregated.of(store, keys, summed)):
        return None
    return merged if all(map(merged.is_plain, [*keys, *summed])) else None


def _of_groups(merged: Preaggregated, rows: Sequence[int], name: str | None, how: str) -> Any:
    count = sum(picked(merged.counts, rows))
    if name is None:
        return count
    total = exact_sum(picked(merged.column(merged.find(name)).values, rows))
    return total if how == "sum" else as_value(scaled(total, 1, count))


def groups_of(selection: Selection, by: Sequence[str], per: str | None) -> Groups:
    """The rows under each key, or tuple of keys, as they first occur. `per` applies to the first dates."""
    if per and per not in _PERIODS:
        raise ValueError(f"per={per!r} is unknown. Use one of: {', '.join(_PERIODS)}")
    dated = _date_column(selection, by) if per else None
    columns = {name: selection.dates(name) if name == dated else selection.column(name) for name in by}
    for name, column in columns.items():
        selection = selection.with_values(selection.report(name, column, "aggregated"))
    keys = []
    for name, column in columns.items():
        if per and name == dated:
            keys.append(_merged(name, _periods(column, selection.rows, per)))
        else:
            keys.append(_merged(name, _values(column, selection.rows)))
    together = keys[0] if len(keys) == 1 else Coded.of(zip(*keys, strict=True))
    groups = [array("i") for _ in together.entries]
    deque(map(array.append, picked(groups, together.codes), selection.rows), maxlen=0)  # a loop, run in C
    return dict(zip(together.entries, groups, strict=True))


def _date_column(selection: Selection, names: Sequence[str]) -> str:
    """The first column of dates, or else the first of all, whose numbers may be Unix times."""
    return next((name for name in names if selection.column(name).type == "date"), names[0])


def _periods(column: Column, rows: Sequence[int], per: str) -> Coded[Any]:
    entries, codes = column.distinct()
    seconds, name = _PERIODS[per]
    step = seconds * 10**6
    steps = Coded.of(map(step.__rfloordiv__, picked(Coded(all_micros(entries.values), codes), rows)))
    return Coded([name(EPOCH + MICROSECOND * step * each) for each in steps.entries], steps.codes)


def _values(column: Column, rows: Sequence[int]) -> Coded[Any]:
    entries, codes = column.distinct()
    if rows != range(len(codes)):
        codes = array("i", picked(codes, rows))
    order = list(dict.fromkeys(codes))
    # As a rule the entries stand in the order of their first rows, and their codes can stay.
    if order != list(range(len(order))):
        codes = Coded.of(codes).codes
    return Coded(list(picked(entries.values, order)), codes)


def _merged(name: str, keys: Coded[Any]) -> Coded[Any]:
    """Equal keys as one. Spellings that differ only in case go under the first."""
    spellings: dict[str, str] = {}
    firsts = [spellings.setdefault(k.casefold(), k) if isinstance(k, str) else k for k in keys.entries]
    for first, key in zip(firsts, keys.entries, strict=True):
        if first != key:
            warn(f'"{name}": values that differ only in case count as one, such as {first!r} and {key!r}')
            break
    distinct = Coded.of(firsts)
    return keys if len(distinct.entries) == len(firsts) else distinct.take(keys.codes)
