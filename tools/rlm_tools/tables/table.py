"""Rows with typed columns, and the questions that are commonly asked of them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import regex

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.found import clip
from rlm_tools.results.tool_use import Recorder, ToolUse
from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import ColumnType
from rlm_tools.tables.operations.aggregates import REDUCERS, percentile
from rlm_tools.tables.operations.data_warnings import table_warnings
from rlm_tools.tables.operations.filtering import Filter
from rlm_tools.tables.operations.grouping import aggregate_groups, groups_of
from rlm_tools.tables.operations.selection import Selection, operands
from rlm_tools.tables.operations.sorting import extremes, gaps_between, in_order
from rlm_tools.tables.operations.transposing import periods_among, rows_by_label, transposed
from rlm_tools.tables.row import Row
from rlm_tools.tables.store import ExtendedStore, FilteredStore, ResultStore, Store
from rlm_tools.tables.vectors import Mapped, as_value, picked

_SHOWN_ROWS = 10
_SHOWN_CHARS = 80


class Table:
    """A table never changes: `where`, `top`, `group` and the like each give a new one."""

    def __init__(
        self, store: Store, record: Recorder, rows: Sequence[int] | None = None, corpus: Corpus | None = None
    ) -> None:
        self._store, self._record, self._chosen, self._corpus = store, record, rows, corpus
        self._filters: tuple[Filter, ...] = ()  # kept if only they chose the rows, to apply to totals
        info = store.info
        self.name, self.title, self.source = info.name, info.title, info.source
        self.references = info.keys
        self.line_num, self.size, self.is_log = info.line_num, info.size, info.is_log

    @property
    def columns(self) -> list[str]:
        return self._store.names()

    @property
    def types(self) -> dict[str, ColumnType]:
        return {name: self._store.sample(name).type for name in self.columns}

    @property
    def is_sampled(self) -> bool:
        """Whether `types`, `sample` and `common` rest on a sample, and `len()` has to read the file."""
        return self._store.is_sampled and self._chosen is None

    @property
    def totals(self) -> "Table":
        """The total rows, which are not counted as data."""
        store = self._store.totals()
        return self._with(store, None) if store else self._with(self._store, [])

    def sample(self, column: str) -> list[Any]:
        """A column's values, or some of them if the table is large. It records nothing."""
        name = self._store.find(column)
        if self._chosen is None:
            return list(self._store.sample(name).values)
        return list(picked(self._store.column(name).values, self._chosen))

    def common(self, column: str, n: int | None = 10) -> list[tuple[Any, int]]:
        """The commonest values of `sample(column)`, with their counts in it."""
        return Counter(value for value in self.sample(column) if value is not None).most_common(n)

    def __len__(self) -> int:
        return self.count() if self._chosen is None else len(self._chosen)

    def __iter__(self) -> Iterator[Row]:
        if self._chosen is None:
            self._record_use("rows", f"read {len(self._rows)} rows of {self.name}", self._rows)
        used: dict[str | int, Any] = {}
        return (Row(self._store, row, used, self._corpus) for row in self._rows)

    def __getitem__(self, key: str | int | slice) -> Any:
        """A column's values by name, a row by position, or a slice of the rows."""
        if isinstance(key, str):
            return self.values(key)
        if isinstance(key, slice):
            return self._narrowed("rows", f"took {len(self._rows[key])} rows", self._rows[key])
        if not isinstance(key, int):
            raise TypeError(
                'index a table by a column\'s name or a position; to filter, use t.where("x", ">", 1)'
            )
        if not -len(self._rows) <= key < len(self._rows):
            raise IndexError(f"there is no row {key}: the table has {len(self._rows)} rows")
        self._record_use("row", f"took row {key} of {self.name}", [self._rows[key]])
        return Row(self._store, self._rows[key], {}, self._corpus)

    def __repr__(self) -> str:
        if self.is_sampled:
            return f"Table {self.name} ({self.size:,} bytes): {', '.join(self.columns)}"
        shown, names = self._rows[:_SHOWN_ROWS], self.columns
        lines = [f"Table {self.name}, {len(self._rows)} rows", " | ".join(names)]
        lines += [" | ".join(_clip(self._store.cell(name, row)) for name in names) for row in shown]
        rest = len(self._rows) - len(shown)
        return "\n".join([*lines, f"... and {rest} more rows"] if rest else lines)

    def where(self, column: str, op: str = "=", value: Any = None) -> "Table":
        """The rows for which `column op value` holds. `where(column, value)` tests for equality."""
        wanted = Filter.of(column, op, value)
        rows = wanted.apply(self._selection)
        summary = f"rows of {self.name} where {wanted.describe(self._store)}"
        filters = (*self._filters, wanted) if self._chosen is None or self._filters else ()
        if not rows and wanted.seeks_text(self._store):
            if totals := self._totals_passing(filters):
                return self.totals._narrowed("where", summary, totals)
            if known := ", ".join(repr(_clip(str(each))) for each, _ in self.common(column, 6)):
                warn(f"there are no {summary}. Common values are {known}")
        equalities = [(self._store.find(column), wanted.value)] if wanted.op == "=" else []
        self._record_use("where", summary, rows, equalities)
        table = self._with(self._store, rows)
        table._filters = filters
        return table

    def _totals_passing(self, filters: Sequence[Filter]) -> Sequence[int]:
        """The total rows that pass `filters`. They are not data, but can be asked for by their label."""
        totals = self._store.totals()
        if not totals or not filters:
            return []
        found = Selection.whole(totals, self._corpus)
        for each in reversed(filters):
            if found.rows:
                found = found._replace(rows=each.apply(found))
        return found.rows

    def extract(self, pattern: str, column: str | None = None) -> "Table":
        """The rows whose message or text matches, with a typed column for each `(?P<name>...)` group."""
        compiled = regex.compile(pattern, regex.IGNORECASE)
        texts = self._selection.column(column or ("message" if self.is_log else "text")).cells
        cells = {name: [""] * len(texts) for name in compiled.groupindex}
        rows = []
        for row, text in zip(self._rows, picked(texts, self._rows), strict=True):
            if found := compiled.search(text):
                rows.append(row)
                for name, cell in found.groupdict("").items():
                    cells[name][row] = cell
        summary = f"the {len(rows)} of {len(self._rows)} {self.name} that fit the pattern"
        self._record_use("extract", summary, rows)
        return self._with(ExtendedStore(self._store, cells), rows)

    def with_column(self, name: str, values: Sequence[object]) -> "Table":
        """The same rows with one more column, such as the labels that `classify` gave them."""
        if len(values) != len(self._rows):
            raise ValueError(f"the table has {len(self._rows)} rows, but there are {len(values)} values")
        cells = [""] * len(self._store.lines())
        for row, value in zip(self._rows, values, strict=True):
            cells[row] = "" if value is None else str(value)
        return self._with(ExtendedStore(self._store, {name: cells}), self._chosen)

    def value(self) -> Any:
        """The table as plain data: its only cell, the list of its only column, or a dict for each row."""
        rows = [dict(row) for row in self]
        if len(self.columns) > 1:
            return rows
        cells = [row[self.columns[0]] for row in rows]
        return cells[0] if len(cells) == 1 else cells

    def as_written(self, column: str, value: Any) -> Any:
        """A value of the column, or a list of them, as the file spells it: "3 May 2024" for 2024-05-03."""
        found = self._store.column(self._store.find(column)).distinct()[0]
        cells = dict(zip(map(str, found.values), found.cells, strict=True))
        if isinstance(value, list):
            return [each and cells.get(str(each), each) for each in value]
        return value and cells.get(str(value), value)

    def as_store(self) -> Store:
        """Only the chosen rows, for a query."""
        return self._store if self._chosen is None else FilteredStore(self._store, self._chosen)

    def count(self) -> int:
        self._record_use("count", f"counted {len(self._rows)} rows of {self.name}", self._rows)
        return len(self._rows)

    def sum(self, column: str) -> Any:
        return self._reduce("sum", "summed", column)

    def mean(self, column: str) -> Any:
        return self._reduce("mean", "averaged", column)

    def median(self, column: str) -> Any:
        return self._reduce("median", "took the median of", column)

    def min(self, column: str) -> Any:
        return self._reduce("min", "took the least of", column)

    def max(self, column: str) -> Any:
        return self._reduce("max", "took the greatest of", column)

    def stddev(self, column: str) -> Any:
        return self._reduce("stddev", "took the standard deviation of", column)

    def percentile(self, column: str, rank: float) -> Any:
        """`rank` runs from 0 to 100."""
        if 0 < rank < 1:
            advise(f"percentile {rank} was read as the percentile {100 * rank:g}")
            rank *= 100
        verb = f"took the percentile {rank:g} of"
        return self._reduce("percentile", verb, column, lambda values: percentile(values, rank))

    def values(self, column: str) -> list[Any]:
        """The column in row order, with None where a value is missing."""
        values = self._selection.report(column, self._selection.column(column), "shown").values
        self._record_use("values", f'read {len(self._rows)} values of "{column}"', self._rows)
        return list(picked(values, self._rows))

    def distinct(self, column: str) -> list[Any]:
        """The different values, in the order in which they first occur."""
        groups = groups_of(self._selection, [column], None)
        firsts = [rows[0] for rows in groups.values()]
        self._record_use("distinct", f'found {len(groups)} different values of "{column}"', firsts)
        return list(groups)

    def top(self, column: str, n: int = 1) -> "Table":
        """The `n` rows with the greatest values, greatest first."""
        return self._extreme("top", column, n)

    def bottom(self, column: str, n: int = 1) -> "Table":
        """The `n` rows with the least values, least first."""
        return self._extreme("bottom", column, n)

    def sort(
        self, by: str | list[str], descending: bool | list[bool] = False, *, reverse: bool = False
    ) -> "Table":
        """All rows in the order of one column or several. Those with no value come last."""
        names, rows = [by] if isinstance(by, str) else list(by), list(self._rows)
        directions = descending if isinstance(descending, list) else [descending or reverse] * len(names)
        if len(directions) != len(names):
            raise ValueError("descending is True, False, or a list with one of them for each column")
        for name, is_descending in zip(names[::-1], directions[::-1], strict=True):
            rows = in_order(self._selection._replace(rows=rows), name, is_descending)
        return self._narrowed("sort", f"sorted {len(rows)} rows by {_quoted(names)}", rows)

    def group(
        self, by: str | list[str], column: str | None = None, how: str = "count", per: str | None = None
    ) -> "Table":
        """A `key` and a `value` for each value of `by` (or each `per` of a date), greatest value first.

        By several columns, each keeps its own name, and `key` gives them together.
        """
        how = {"avg": "mean", "average": "mean", "total": "sum"}.get(how, how)
        if how not in REDUCERS:
            raise ValueError(f"how={how!r} is unknown. Use one of: {', '.join(REDUCERS)}")
        if column is None and how != "count":
            raise ValueError(f'name the column to take the {how} of: group({by!r}, "column", how={how!r})')
        names = list(dict.fromkeys([by] if isinstance(by, str) else by))
        summary = aggregate_groups(self._selection, names, per, column, how)
        measure = f'{how} of "{column}"' if column else "rows"
        period = f"{per} of " if per else ""
        self._record_use("group", f"{measure} for each {period}{_quoted(names)}", self._rows)
        keys = sorted(summary.values, key=summary.values.__getitem__, reverse=True)
        values = [summary.values[key] for key in keys]
        columns = {"key": keys}
        if len(names) > 1:
            columns = {name: [key[at] for key in keys] for at, name in enumerate(names)}
        columns[how if "value" in columns else "value"] = values
        # The two columns can also be read under other names that a model is likely to try.
        unlisted = {column or how: values, how: values, per or "key": keys, names[0]: keys, "key": keys}
        behind = Mapped(lambda key: summary.store.lines_behind(summary.groups[key]), keys)
        return self._computed("groups", columns, behind, unlisted)

    def gaps(self, column: str = "time") -> "Table":
        """`start`, `end` and `seconds` between neighbours in time, longest first."""
        times = self._selection.report(column, self._selection.dates(column), "aggregated")
        rows, micros, longest = gaps_between(times, self._selection.with_values(times).rows)
        self._record_use("gaps", f'measured {len(micros)} gaps in "{column}"', rows)
        columns = {
            "start": Mapped(lambda at: times.values[rows[at]], longest),
            "end": Mapped(lambda at: times.values[rows[at + 1]], longest),
            "seconds": Mapped(lambda at: as_value(micros[at] / 10**6), longest),
        }
        behind = Mapped(lambda at: self._store.lines_behind(rows[at : at + 2]), longest)
        return self._computed("gaps", columns, behind, {})

    def by_period(self, *labels: str) -> "Table":
        """A row for each column that is a year, a quarter or a month, and a column for each row named."""
        store = self.as_store()
        if not (periods := periods_among(store.names())):
            raise ValueError(
                f"no two of these columns are years, quarters or months: {_quoted(self.columns)}"
            )
        rows = rows_by_label(store, periods, labels)
        columns = transposed(periods, rows)
        for (own, row), head in product(rows.values(), periods.by_head):
            Selection(own, [row], self._corpus).report(head, numeric(own.column(head)), "aggregated")
        lines = [n for own, row in rows.values() for n in own.lines_behind([row])]
        return self._computed("by period", columns, [lines] * len(periods.by_head), {})

    @property
    def _selection(self) -> Selection:
        return Selection(self._store, self._rows, self._corpus)

    @property
    def _rows(self) -> Sequence[int]:
        return range(len(self._store.lines())) if self._chosen is None else self._chosen

    def _with(self, store: Store, rows: Sequence[int] | None) -> "Table":
        return Table(store, self._record, rows, self._corpus)

    def _record_use(
        self, tool: str, summary: str, rows: Sequence[int], equalities: Sequence[tuple[str, object]] = ()
    ) -> None:
        is_narrowed = self._chosen is not None
        if not is_narrowed:
            for text in table_warnings(self._store, equalities, counts_rows=tool in ("count", "group")):
                warn(text)
        self._record(ToolUse.of(tool, summary, self._store.lines_behind(rows), narrows=is_narrowed))

    def _narrowed(self, tool: str, summary: str, rows: Sequence[int]) -> "Table":
        self._record_use(tool, summary, rows)
        return self._with(self._store, rows)

    def _computed(
        self,
        kind: str,
        columns: Mapping[str, Sequence[Any]],
        behind: Sequence[Sequence[int]],
        unlisted: Mapping[str, Sequence[Any]],
    ) -> "Table":
        info = replace(self._store.info, name=f"{self.name} {kind}", is_log=False)
        return self._with(ResultStore(info, columns, behind, (), unlisted), range(len(behind)))

    def _reduce(
        self, how: str, verb: str, name: str, reduce: Callable[[list[Any]], Any] | None = None
    ) -> Any:
        column, is_extreme = self._selection.to_reduce(name, how), how in ("min", "max")
        if how in ("sum", "mean"):
            self._selection.report_currencies(name)
        rows = self._selection.with_values(column).rows
        values = list(picked(operands(column), rows))
        if not values or (result := (reduce or REDUCERS[how])(values)) is None:
            raise ValueError(f'there is no value of "{name}" to take the {how} of: {len(self._rows)} rows')
        if is_extreme:
            rows = [row for row, value in zip(rows, values, strict=True) if value == result]
        self._record_use(how, f'{verb} {len(values)} values of "{name}"', rows)
        return column.values[rows[0]] if is_extreme else as_value(result)

    def _extreme(self, end: str, name: str, n: int) -> "Table":
        rows, among = extremes(self._selection, name, end, n)
        return self._narrowed(end, f'the {end} {n} of {among} rows by "{name}"', rows)


def _quoted(names: Sequence[str]) -> str:
    return " and ".join(f'"{name}"' for name in names)


def _clip(text: str) -> str:
    return " ".join(clip(text, width=_SHOWN_CHARS).split())
