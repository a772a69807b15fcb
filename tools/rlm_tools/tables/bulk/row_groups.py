"""Merges the rows of a large table that agree in some columns into one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlm_tools.tables.bulk.numpy_arrays import as_array, as_numpy
from rlm_tools.tables.columns import Column
from rlm_tools.tables.preaggregated import WEIGHT, count_name
from rlm_tools.tables.store import RowGroups, Store
from rlm_tools.tables.vectors import Numbers, unboxed

# Merging has to leave at most one row in so many, or it gains nothing.
_LEAST_GAIN = 4
_MOST_DECIMALS = 6


def group_rows(store: Store, keys: Sequence[str], summed: Sequence[str]) -> RowGroups | None:
    """None if too many rows would be left, or if a sum would not be exact."""
    count = len(store.lines())
    groups: Any = np.zeros(count, np.uint8)
    size = 1
    distinct = {name: store.column(name).distinct() for name in keys}
    for entries, codes in distinct.values():
        groups = groups.astype(np.int64) * len(entries.cells) + as_numpy(codes)
        size *= len(entries.cells)
        if len(entries.cells) * _LEAST_GAIN > count:
            return None
        if size > count:
            used, groups = np.unique(groups, return_inverse=True)
            size = len(used)
    counts = np.bincount(groups, minlength=size)
    if not 0 < np.count_nonzero(counts) * _LEAST_GAIN <= count:
        return None
    members = np.argsort(groups.astype(np.min_scalar_type(size)), kind="stable")
    starts = np.cumsum(counts) - counts
    kept = np.flatnonzero(counts)
    kept = kept[np.argsort(members[starts[kept]])]  # as they first occur, which decides ties in SQLite
    firsts = members[starts[kept]]
    columns = {
        name: each.spread(as_array("i", as_numpy(codes)[firsts])) for name, (each, codes) in distinct.items()
    }
    columns[WEIGHT] = _numbers(counts[kept])
    for name in summed:
        column = store.column(name)
        if (found := _sums(column, groups, size)) is None:
            return None
        columns[name] = _numbers(found[0][kept])._replace(notes=column.notes, unit=column.unit)
        columns[count_name(name)] = _numbers(found[1][kept])
    return RowGroups(
        columns, as_array("i", members), as_array("i", starts[kept]), as_array("i", counts[kept])
    )


def _numbers(numbers: Any) -> Column:
    return Column("number", Numbers(as_array("d", numbers)), [""] * len(numbers))


def _sums(column: Column, groups: Any, size: int) -> tuple[Any, Any] | None:
    """The sum and the number of the values in each group. Cents are added as whole numbers."""
    if column.type != "number":
        return None
    entries, codes = column.distinct()
    values, rows = np.array(unboxed(entries.values), float), as_numpy(codes)
    is_filled = ~np.isnan(values)
    values[~is_filled] = 0
    for scale in (10**places for places in range(_MOST_DECIMALS + 1)):
        whole = np.rint(values * scale)
        if np.array_equal(whole / scale, values):
            addends = whole[rows]
            if not np.abs(addends).sum() < 1e15:
                return None
            counts = np.bincount(groups, is_filled[rows], size)
            return np.where(counts > 0, np.bincount(groups, addends, size) / scale, np.nan), counts
    return None
