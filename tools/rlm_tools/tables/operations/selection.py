"""Some rows of a table, and its columns as a question needs them."""

from array import array
from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any, NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_warnings import warn
from rlm_tools.tables.column_types.dates import numbers_as_dates
from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import Column, ColumnType
from rlm_tools.tables.names import place_name
from rlm_tools.tables.operations.conditions import RowTest
from rlm_tools.tables.operations.currencies import currency_column, mixed_currencies
from rlm_tools.tables.operations.data_warnings import Use, column_warnings
from rlm_tools.tables.operations.ordering import rankable
from rlm_tools.tables.store import ResultStore, Store
from rlm_tools.tables.vectors import Coded, filled_flags, flagged, picked, unboxed


class Selection(NamedTuple):
    store: Store
    rows: Sequence[int]
    corpus: Corpus | None = None

    @classmethod
    def whole(cls, store: Store, corpus: Corpus | None = None) -> "Selection":
        return cls(store, range(len(store.lines())), corpus)

    def column(self, name: str) -> Column:
        return self.store.column(self.store.find(name))

    def numbers(self, name: str) -> Column:
        return self._with_figures(name, numeric(self.column(name)))

    def rankable(self, name: str) -> Column:
        """The column as numbers, dates or text with an order of its own."""
        return self._with_figures(name, rankable(self.column(name)))

    def dates(self, name: str) -> Column:
        column = self.column(name)
        if column.type == "number" and (counted := numbers_as_dates(column.cells)):
            return counted
        if column.type != "date":
            raise ValueError(f'"{name}" holds no dates. These columns do: {self._names_of("date")}')
        return column

    def to_reduce(self, name: str, how: str) -> Column:
        """The column as `how`, such as "sum" or "max", needs it, after any warnings."""
        if how in ("min", "max"):
            return self.report(name, self.rankable(name), "shown")
        column = self.column(name) if how in ("count", "distinct") else self.numbers(name)
        return self.report(name, column, "aggregated")

    def report_currencies(self, name: str, by: Collection[str] = ()) -> None:
        """Warn if these rows of a column that is added up mix currencies, and are not grouped `by` them."""
        amount = self.store.find(name)
        if currency := currency_column(self.store, amount, [self.store.find(each) for each in by]):
            for text in mixed_currencies(self.store, amount, currency, self.rows):
                warn(text)

    def _with_figures(self, name: str, found: Column) -> Column:
        column = self.column(name)
        example = next(filter(None, column.distinct()[0].values), None) if column.type != "number" else None
        if example and not any(filled_flags(found.distinct()[0].values)):
            why = ", only formulas that were never calculated" if str(example).startswith("=") else ""
            raise ValueError(f'"{name}" holds no numbers{why}. These columns do: {self._names_of("number")}')
        return found

    def _names_of(self, wanted: ColumnType) -> str:
        names = [name for name in self.store.names() if self.store.sample(name).type == wanted]
        return ", ".join(names) or "none"

    def passing(self, column: Column, test: RowTest) -> Sequence[int]:
        """`test` takes one of the column's different cells, and is run once for each."""
        entries, codes = column.distinct()
        if len(self.rows) <= len(entries.cells):
            return array("i", compress(self.rows, map(test, picked(codes, self.rows))))
        return flagged(bytes(map(test, range(len(entries.cells)))), codes, self.rows)

    def with_values(self, column: Column) -> "Selection":
        entries, codes = column.distinct()
        return self._replace(rows=flagged(filled_flags(entries.values), codes, self.rows))

    def warnings(self, name: str, column: Column, use: Use) -> list[str]:
        return column_warnings(name, column, self.rows, use, self.locate)

    def report(self, name: str, column: Column, use: Use) -> Column:
        """Warn of whatever in these rows of `column` could change a value, and give it back."""
        for text in self.warnings(name, column, use):
            warn(text)
        return column

    def locate(self, row: int) -> str:
        """Such as " in line 7". Empty for a computed row, which has no place in a file."""
        if not self.corpus or isinstance(self.store, ResultStore) or not (line := self.store.lines()[row]):
            return ""
        place = self.corpus.place(line)
        if len(self.corpus.sources) > 1:
            return f" in {place_name(place)} of {place.source}"
        return f" in {place_name(place)}"


def operands(column: Column) -> Sequence[Any]:
    """The column's values, in the form that is quickest to sum and sort."""
    entries, codes = column.distinct()
    return Coded(unboxed(entries.values), codes)
