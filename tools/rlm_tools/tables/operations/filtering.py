"""One condition of `Table.where`, and what has to be said of the rows that pass it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.tables.columns import Column
from rlm_tools.tables.operations.conditions import OPERATORS, between_columns, col, condition, holds_in_list
from rlm_tools.tables.operations.data_warnings import (
    date_warning,
    is_iso_date,
    spelling_warning,
    word_warning,
)
from rlm_tools.tables.operations.ordering import clock_kind, is_mostly_figures
from rlm_tools.tables.operations.selection import Selection
from rlm_tools.tables.store import Store
from rlm_tools.values.cell_numbers import read_number

_SPELLINGS = {"==": "=", "is": "=", "<>": "!=", "is not": "!=", "before": "<", "after": ">"}


class Filter(NamedTuple):
    column: str
    op: str
    value: Any

    @classmethod
    def of(cls, column: str, op: Any, value: Any) -> "Filter":
        spelt = _SPELLINGS.get(word := str(op).lower().strip(), word)
        if spelt in OPERATORS:
            return cls(column, spelt, value)
        if value is not None:
            raise ValueError(f"{op!r} is no operator. Use one of: {', '.join(OPERATORS)}")
        return cls(column, "=", op)

    def describe(self, store: Store) -> str:
        shown = f'"{self.value.name}"' if isinstance(self.value, col) else repr(self.value)
        return f'"{store.find(self.column)}" {self.op}' + ("" if self.value is None else f" {shown}")

    def seeks_text(self, store: Store) -> bool:
        is_text = store.column(store.find(self.column)).type == "text"
        return is_text and self.op in ("=", "contains", "startswith", "in")

    def apply(self, selection: Selection) -> Sequence[int]:
        name = selection.store.find(self.column)
        column = selection.column(name)
        if self._compares_numbers(column):
            column = selection.rankable(name)
        selection.report(name, column, "compared")
        if isinstance(self.value, col):
            other = selection.report(self.value.name, selection.column(self.value.name), "compared")
            found: Sequence[int] = list(filter(between_columns(column, self.op, other), selection.rows))
        else:
            test = condition(column.distinct()[0], self.op, self.value, name == "level")
            found = selection.passing(column, test)
        if self.op in ("!=", "not in", "not contains"):
            _report_empty(selection._replace(rows=found), name, column)
        elif self.op == "=" and column.type == "text":
            self._report_lists(selection, column)
            if doubt := spelling_warning(name, column, self.value):
                warn(doubt)
        elif self.op == "=" and not found and (doubt := word_warning(name, column, self.value)):
            warn(doubt)
        if any(map(is_iso_date, self._bounds())) and (doubt := date_warning(name, column)):
            warn(doubt)
        return found

    def _report_lists(self, selection: Selection, column: Column) -> None:
        test = holds_in_list(column.distinct()[0], self.value)
        if test and (rows := selection.passing(column, test)):
            example = f"{column.cells[rows[0]][:60]!r}{selection.locate(rows[0])}"
            warn(f"{len(rows)} more rows have {self.value!r} among several values, such as {example}")
            advise('"contains" finds those rows too')

    def _bounds(self) -> Sequence[Any]:
        """The values that the column is ordered against, if any."""
        if self.op not in ("<", "<=", ">", ">=", "between"):
            return []
        return self.value if isinstance(self.value, list | tuple) else [self.value]

    def _compares_numbers(self, column: Column) -> bool:
        if not (bounds := self._bounds()) or clock_kind(column):
            return False
        if all(isinstance(bound, int | float) for bound in bounds):
            return True
        are_figures = all(read_number(str(bound)) for bound in bounds)
        return column.type == "text" and are_figures and is_mostly_figures(column)


def _report_empty(passed: Selection, name: str, column: Column) -> None:
    filled = passed.with_values(column).rows
    if count := len(passed.rows) - len(filled):
        first = next(row for row in passed.rows if column.values[row] is None)
        place = passed.locate(first)
        example = f", such as the one{place}" if place else ""
        warn(f'{count} of these {len(passed.rows)} rows have no value for "{name}" at all{example}')
