"""What a `Table` does with a column. Whatever is left out or assumed is reported here."""

import operator
from array import array
from collections.abc import Sequence
from itertools import compress, filterfalse
from typing import Any

from rlm_tools.results.touch import warn
from rlm_tools.tables.column_types.dates import as_counted_dates
from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import Column, ColumnType
from rlm_tools.tables.queries.conditions import RowTest, figures_among_text, fold, has_versions, rankable
from rlm_tools.tables.queries.summaries import PERIODS, REDUCERS, gather, keys_of
from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import (
    Coded,
    Mapped,
    all_micros,
    as_value,
    filled_flags,
    getter,
    picked,
    unboxed,
)


def typed(store: Store, name: str) -> Column:
    return _remarked(name, store.column(store.find(name)))


def figures(store: Store, name: str, purpose: str = "max") -> Column:
    """The column as numbers or, where the `purpose` needs only an order, as anything that has one."""
    column = store.column(store.find(name))
    found = rankable(column) if purpose in ("min", "max") else numeric(column)
    example = next(filter(None, column.distinct()[0].values), None) if column.type != "number" else None
    if example and not any(filled_flags(found.distinct()[0].values)):
        why = ", only formulas that were never calculated" if str(example).startswith("=") else ""
        raise ValueError(f'"{name}" holds no numbers{why}. These columns do: {_of_type(store, "number")}')
    return _remarked(name, found)


def dates(store: Store, name: str) -> Column:
    column = typed(store, name)
    if column.type == "number" and (counted := as_counted_dates(column.cells)):
        return _remarked(name, counted)
    if column.type != "date":
        raise ValueError(f'"{name}" holds no dates. These columns do: {_of_type(store, "date")}')
    return column


def _of_type(store: Store, wanted: ColumnType) -> str:
    return ", ".join(name for name in store.names() if store.sample(name).type == wanted) or "none"


def _remarked(name: str, column: Column) -> Column:
    for note in column.notes:
        warn(f'"{name}": {note}')
    return column


def passing(column: Column, test: RowTest, rows: Sequence[int]) -> Sequence[int]:
    """`test` is one of the column's different cells, and is run once for each."""
    entries, codes = column.distinct()
    if len(rows) <= len(entries.cells):
        return array("i", compress(rows, map(test, picked(codes, rows))))
    return _flagged(bytes(map(test, range(len(entries.cells)))), codes, rows)


def _flagged(flags: bytes, codes: Sequence[int], rows: Sequence[int]) -> Sequence[int]:
    if 0 not in flags:
        return rows
    if isinstance(codes, array) and codes.itemsize == 1 and rows == range(len(codes)):
        return array("i", compress(rows, codes.tobytes().translate(flags.ljust(256, b"\0"))))
    return array("i", compress(rows, map(flags.__getitem__, picked(codes, rows))))


def with_values(column: Column, rows: Sequence[int], name: str | None = None) -> Sequence[int]:
    """The rows that have a value. If the column has a `name`, the others are reported."""
    entries, codes = column.distinct()
    kept = _flagged(filled_flags(entries.values), codes, rows)
    if name and len(kept) < len(rows):
        warn(f'{len(rows) - len(kept)} of {len(rows)} rows have no value for "{name}" and were left out')
    return kept


def operands(column: Column) -> Sequence[Any]:
    """The column's values, in the form that is quickest to sum and sort."""
    entries, codes = column.distinct()
    return Coded(unboxed(entries.values), codes)


def groups(
    store: Store, names: Sequence[str], per: str | None, rows: Sequence[int]
) -> dict[Any, Sequence[int]]:
    """`per` applies to the first of the columns that holds dates."""
    if per and per not in PERIODS:
        raise ValueError(f"per={per!r} is unknown. Use one of: {', '.join(PERIODS)}")
    dated = per and next((name for name in names if store.column(store.find(name)).type == "date"), names[0])
    columns = {name: dates(store, name) if name == dated else typed(store, name) for name in names}
    for name, column in columns.items():
        rows = with_values(column, rows, name)
    keys = []
    for name, column in columns.items():
        found, note = keys_of(column, rows, per if name == dated else None)
        keys.append(found)
        if note:
            warn(f'"{name}": {note}')
    return gather(keys, rows)


def reduce_groups(
    store: Store, groups: dict[Any, Sequence[int]], name: str | None, how: str, rows: Sequence[int]
) -> dict[Any, Any]:
    """A value for each group. The rows that have no value are taken out of `groups`."""
    if name is None:
        return {key: len(members) for key, members in groups.items()}
    column = typed(store, name) if how in ("count", "distinct") else figures(store, name, how)
    if len(with_values(column, rows, name)) < len(rows):
        entries, codes = column.distinct()
        flags = filled_flags(entries.values)
        groups |= {key: _flagged(flags, codes, members) for key, members in groups.items()}
    values = column.values if column.type == "date" else operands(column)
    filled = {key: members for key, members in groups.items() if members or how in ("count", "distinct")}
    results = {key: as_value(REDUCERS[how](list(picked(values, members)))) for key, members in filled.items()}
    return {key: result for key, result in results.items() if result is not None}


def in_order(store: Store, name: str, rows: Sequence[int], descending: bool) -> list[int]:
    column = store.column(store.find(name))
    if column.type == "text" and not has_versions(column.distinct()[0]) and not figures_among_text(column):
        column = typed(store, name)
        keys: Sequence[Any] = Mapped(fold, column.values)
    else:
        column = figures(store, name)
        keys = operands(column)
    filled = with_values(column, rows)
    missing = filterfalse(set(filled).__contains__, rows) if len(filled) < len(rows) else ()
    return [*sorted(filled, key=getter(keys), reverse=descending), *missing]


def gaps(times: Column, rows: Sequence[int]) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
    """The rows in order of time, the microseconds from each to the next, and those by falling length."""
    entries, codes = times.distinct()
    micros = array("q", picked(all_micros(entries.values), codes))
    ordered = array("i", sorted(rows, key=micros.__getitem__))
    moments = array("q", picked(micros, ordered))
    spans = array("q", map(operator.sub, moments[1:], moments))
    return ordered, spans, array("i", sorted(range(len(spans)), key=spans.__getitem__, reverse=True))
