"""One condition of `Table.where`, and what has to be said of the rows that pass it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rlm_tools.results.touch import warn
from rlm_tools.tables.columns import Column
from rlm_tools.tables.queries import selection
from rlm_tools.tables.queries.conditions import (
    OPERATORS,
    SPELLINGS,
    between_columns,
    col,
    condition,
    figures_among_text,
    holds_in_list,
)
from rlm_tools.tables.store import Store
from rlm_tools.values.cell_numbers import read_number


class Filter(NamedTuple):
    column: str
    op: str
    value: Any

    @classmethod
    def of(cls, column: str, op: Any, value: Any) -> "Filter":
        spelt = SPELLINGS.get(word := str(op).lower().strip(), word)
        if spelt in OPERATORS:
            return cls(column, spelt, value)
        if value is not None:
            raise ValueError(f"{op!r} is no operator. Use one of: {', '.join(OPERATORS)}")
        return cls(column, "=", op)

    def told(self, store: Store) -> str:
        shown = f'"{self.value.name}"' if isinstance(self.value, col) else repr(self.value)
        return f'"{store.find(self.column)}" {self.op}' + ("" if self.value is None else f" {shown}")

    def seeks_text(self, store: Store) -> bool:
        return (
            self.op in ("=", "contains", "startswith", "in")
            and store.column(store.find(self.column)).type == "text"
        )

    def apply(self, store: Store, rows: Sequence[int]) -> Sequence[int]:
        name = store.find(self.column)
        column = (
            selection.figures(store, name)
            if self._is_by_size(store.column(name))
            else selection.typed(store, name)
        )
        entries = column.distinct()[0]
        if isinstance(self.value, col):
            found: Sequence[int] = list(
                filter(between_columns(column, self.op, selection.typed(store, self.value.name)), rows)
            )
        else:
            found = selection.passing(column, condition(entries, self.op, self.value, name == "level"), rows)
        if self.op in ("!=", "not in", "not contains"):
            if empty := len(found) - len(selection.with_values(column, found)):
                warn(f'{empty} of these {len(found)} rows have no value for "{name}" at all')
        elif self.op == "=" and column.type == "text" and (test := holds_in_list(entries, self.value)):
            if listing := len(selection.passing(column, test, rows)):
                warn(f'{listing} more rows have {self.value!r} among several values, which "contains" finds')
        elif (
            self.op == "="
            and not found
            and column.type == "number"
            and str(self.value).isalpha()
            and self.value
        ):
            warn(f'"{name}" holds numbers, so no row has {self.value!r}')
        return found

    def _is_by_size(self, column: Column) -> bool:
        bounds = self.value if isinstance(self.value, list | tuple) else [self.value]
        if self.op not in ("<", "<=", ">", ">=", "between"):
            return False
        if all(isinstance(bound, int | float) for bound in bounds):
            return True
        return (
            column.type == "text"
            and all(read_number(str(b)) for b in bounds)
            and bool(figures_among_text(column))
        )
