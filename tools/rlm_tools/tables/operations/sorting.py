"""Putting rows in order: all of them, the first few, or by the gaps between their times."""

import heapq
import operator
from array import array
from collections.abc import Sequence
from itertools import filterfalse
from typing import Any

from rlm_tools.results.tool_warnings import CutTie, warn
from rlm_tools.tables.columns import Column
from rlm_tools.tables.operations.ordering import is_mostly_figures, special_order, text_key
from rlm_tools.tables.operations.selection import Selection, operands
from rlm_tools.tables.vectors import Mapped, all_micros, getter, picked


def in_order(selection: Selection, name: str, descending: bool) -> list[int]:
    """Rows with no value come last."""
    column, rows = selection.column(name), selection.rows
    keys: Sequence[Any]
    if column.type == "text" and not special_order(column) and not is_mostly_figures(column):
        keys = Mapped(text_key, column.values)
    else:
        column = selection.rankable(name)
        keys = operands(column)
    selection.report(name, column, "compared")
    filled = selection.with_values(column).rows
    missing = filterfalse(set(filled).__contains__, rows) if len(filled) < len(rows) else ()
    return [*sorted(filled, key=getter(keys), reverse=descending), *missing]


def extremes(selection: Selection, name: str, end: str, n: int) -> tuple[list[int], int]:
    """The `n` rows at the "top" or the "bottom", and the number of rows that they were chosen from."""
    column = selection.report(name, selection.rankable(name), "compared")
    rows = selection.with_values(column).rows
    values = list(picked(operands(column), rows))
    best = heapq.nlargest if end == "top" else heapq.nsmallest
    order = best(n + 1 if n >= 0 else len(rows), range(len(rows)), key=values.__getitem__)
    if 0 < n < len(rows) and values[order[n - 1]] == values[order[n]]:
        tied, cut = values.count(values[order[n]]), rows[order[n]]
        tie = f'{tied} rows tie with "{name}" = {column.values[cut]}'
        warn(f"{tie}, and the one{selection.locate(cut) or ' after them'} is not among the {end} {n}", CutTie)
    return [rows[at] for at in order[:n]], len(rows)


def gaps_between(times: Column, rows: Sequence[int]) -> tuple[Sequence[int], Sequence[int], Sequence[int]]:
    """The rows in time order, the microseconds from each to the next, and their positions, longest first."""
    entries, codes = times.distinct()
    micros = array("q", picked(all_micros(entries.values), codes))
    ordered = array("i", sorted(rows, key=micros.__getitem__))
    moments = array("q", picked(micros, ordered))
    spans = array("q", map(operator.sub, moments[1:], moments))
    return ordered, spans, array("i", sorted(range(len(spans)), key=spans.__getitem__, reverse=True))
