"""Rows with typed columns, and the questions that are commonly asked of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import regex

from rlm_tools.dates import as_datetime
from rlm_tools.found import clip
from rlm_tools.numbers import scaled
from rlm_tools.tables.columns import Column, ColumnType, as_counted_dates
from rlm_tools.tables.conditions import (
    OPERATORS,
    SPELLINGS,
    between_columns,
    col,
    condition,
    lists_holding,
    numeric,
    rankable,
)
from rlm_tools.tables.row import Row
from rlm_tools.tables.store import Computed, Store, Widened
from rlm_tools.tables.summaries import PERIODS, REDUCERS, gather
from rlm_tools.touch import Recorder, Touch, warn

_SHOWN_ROWS = 10
_SHOWN_CHARS = 80


class Table:
    """A table never changes: `where`, `top`, `group` and the like each give a new one."""

    def __init__(self, store: Store, record: Recorder, rows: Sequence[int] | None = None) -> None:
        self._store, self._record, self._chosen = store, record, rows
        heading = store.heading
        self.name, self.title, self.source = heading.name, heading.title, heading.source
        self.line_num, self.size, self.is_log = heading.line_num, heading.size, heading.is_log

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
        return Table(store, self._record) if store else Table(self._store, self._record, [])

    def sample(self, column: str) -> list[Any]:
        """A column's values, or some of them if the table is large. It records nothing."""
        name = self._store.find(column)
        if self._chosen is None:
            return list(self._store.sample(name).values)
        values = self._store.column(name).values
        return [values[row] for row in self._chosen]

    def common(self, column: str, n: int | None = 10) -> list[tuple[Any, int]]:
        """The commonest values of `sample(column)`, with their counts in it."""
        return Counter(value for value in self.sample(column) if value is not None).most_common(n)

    def __len__(self) -> int:
        if self._chosen is None:
            self._touch("count", f"counted {len(self._rows)} rows of {self.name}", self._rows)
        return len(self._rows)

    def __iter__(self) -> Iterator[Row]:
        if self._chosen is None:
            self._touch("rows", f"read {len(self._rows)} rows of {self.name}", self._rows)
        used: dict[str | int, Any] = {}
        return (Row(self._store, row, used) for row in self._rows)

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
        self._touch("row", f"took row {key} of {self.name}", [self._rows[key]])
        return Row(self._store, self._rows[key], {})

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
        spelt = SPELLINGS.get(word := str(op).lower().strip(), word)
        if spelt not in OPERATORS:
            if value is not None:
                raise ValueError(f"{op!r} is no operator. Use one of: {', '.join(OPERATORS)}")
            spelt, value = "=", op
        name = self._store.find(column)
        bounds = value if isinstance(value, list | tuple) else [value]
        by_size = spelt in ("<", "<=", ">", ">=", "between") and all(
            isinstance(b, int | float) for b in bounds
        )
        cells = self._figures(name) if by_size else self._column(name)
        if isinstance(value, col):
            test, shown = between_columns(cells, spelt, self._column(value.name)), f'"{value.name}"'
        else:
            test, shown = (
                condition(cells, spelt, value, name == "level"),
                "" if value is None else repr(value),
            )
        rows = list(filter(test, self._rows))
        summary = f'rows of {self.name} where "{name}" {spelt} {shown}'.strip()
        if spelt in ("!=", "not in", "not contains") and (
            empty := sum(cells.values[r] is None for r in rows)
        ):
            warn(f'{empty} of these {len(rows)} rows have no value for "{name}" at all')
        if spelt == "=" and cells.type == "text" and (listing := lists_holding(cells, self._rows, value)):
            warn(f'{listing} more rows have {shown} among several values: "contains" finds those too')
        if not rows and cells.type == "text" and spelt in ("=", "contains", "startswith", "in"):
            if self._chosen is None and "total" in shown.lower() and self._store.totals():
                return self.totals.where(name, spelt, value)
            if known := ", ".join(repr(_clip(each)) for each, _ in self.common(name, 6)):
                warn(f"there are no {summary}. Common values are {known}")
        return self._narrowed("where", summary, rows)

    def extract(self, pattern: str, column: str | None = None) -> "Table":
        """The rows whose message or text matches, with a typed column for each `(?P<name>...)` group."""
        compiled = regex.compile(pattern, regex.IGNORECASE)
        texts = self._column(column or ("message" if self.is_log else "text")).cells
        cells = {name: [""] * len(texts) for name in compiled.groupindex}
        rows = []
        for row in self._rows:
            if found := compiled.search(texts[row]):
                rows.append(row)
                for name, cell in found.groupdict("").items():
                    cells[name][row] = cell
        self._touch("extract", f"the {len(rows)} of {len(self._rows)} {self.name} that fit the pattern", rows)
        return Table(Widened(self._store, cells), self._record, rows)

    def with_column(self, name: str, values: Sequence[object]) -> "Table":
        """The same rows with one more column, such as the labels that `classify` gave them."""
        if len(values) != len(self._rows):
            raise ValueError(f"the table has {len(self._rows)} rows, but there are {len(values)} values")
        cells = [""] * len(self._store.lines())
        for row, value in zip(self._rows, values, strict=True):
            cells[row] = "" if value is None else str(value)
        return Table(Widened(self._store, {name: cells}), self._record, self._chosen)

    def value(self) -> Any:
        """The table as plain data: its only cell, the list of its only column, or a dict for each row."""
        rows = [dict(row) for row in self]
        if len(self.columns) > 1:
            return rows
        cells = [row[self.columns[0]] for row in rows]
        return cells[0] if len(cells) == 1 else cells

    def _as_store(self) -> Store:
        """Only the chosen rows, for a query."""
        if self._chosen is None:
            return self._store
        columns = {name: self._column(name).values for name in self.columns}
        chosen = {name: [values[row] for row in self._chosen] for name, values in columns.items()}
        return Computed(
            self._store.heading, chosen, [self._store.lines_behind([row]) for row in self._chosen]
        )

    def count(self) -> int:
        self._touch("count", f"counted {len(self._rows)} rows of {self.name}", self._rows)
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

    def values(self, column: str) -> list[Any]:
        """The column in row order, with None where a value is missing."""
        values = self._column(column).values
        self._touch("values", f'read {len(self._rows)} values of "{column}"', self._rows)
        return [values[row] for row in self._rows]

    def distinct(self, column: str) -> list[Any]:
        """The different values, in the order in which they first occur."""
        groups = self._groups(column, None)
        firsts = [rows[0] for rows in groups.values()]
        self._touch("distinct", f'found {len(groups)} different values of "{column}"', firsts)
        return list(groups)

    def top(self, column: str, n: int = 1) -> "Table":
        """The `n` rows with the greatest values, greatest first."""
        return self._extreme("top", column, n)

    def bottom(self, column: str, n: int = 1) -> "Table":
        """The `n` rows with the least values, least first."""
        return self._extreme("bottom", column, n)

    def group(
        self, by: str, column: str | None = None, how: str = "count", per: str | None = None
    ) -> "Table":
        """A `key` and a `value` for each value of `by` (or each `per` of a date), greatest value first."""
        how = {"avg": "mean", "average": "mean", "total": "sum"}.get(how, how)
        if how not in REDUCERS:
            raise ValueError(f"how={how!r} is unknown. Use one of: {', '.join(REDUCERS)}")
        if column is None and how != "count":
            raise ValueError(f'name the column to take the {how} of: group({by!r}, "column", how={how!r})')
        groups = self._groups(by, per)
        if column is None:
            results = {key: len(rows) for key, rows in groups.items()}
        else:
            values = (
                self._column(column) if how in ("count", "distinct") else self._figures(column, how)
            ).values
            self._filled(column, values)
            groups = {key: [row for row in rows if values[row] is not None] for key, rows in groups.items()}
            filled = {key: [values[row] for row in rows] for key, rows in groups.items()}
            results = {key: REDUCERS[how](each) for key, each in filled.items() if each or how == "count"}
        keys = sorted(results, key=results.__getitem__, reverse=True)
        measure = f'{how} of "{column}"' if column else "rows"
        self._touch("group", f'{measure} for each {f"{per} of " if per else ""}"{by}"', self._rows)
        columns = {"key": keys, "value": [results[key] for key in keys]}
        return self._computed("groups", columns, [groups[key] for key in keys])

    def gaps(self, column: str = "time") -> "Table":
        """`start`, `end` and `seconds` between neighbours in time, longest first."""
        values = self._dates(column).values
        rows = sorted(self._filled(column, values), key=values.__getitem__)
        spans = {(a, b): as_datetime(values[b]) - as_datetime(values[a]) for a, b in pairwise(rows)}
        pairs = sorted(spans, key=spans.__getitem__, reverse=True)
        self._touch("gaps", f'measured {len(pairs)} gaps in "{column}"', rows)
        columns = {
            "start": [values[start] for start, _ in pairs],
            "end": [values[end] for _, end in pairs],
            "seconds": [scaled(spans[pair].total_seconds(), 1, 1) for pair in pairs],
        }
        return self._computed("gaps", columns, pairs)

    @property
    def _rows(self) -> Sequence[int]:
        return range(len(self._store.lines())) if self._chosen is None else self._chosen

    def _touch(self, tool: str, summary: str, rows: Sequence[int]) -> None:
        if self._chosen is None:
            for note in self._store.notes():
                warn(f"{self.name}: {note}")
        self._record(
            Touch.of(tool, summary, self._store.lines_behind(rows), narrows=self._chosen is not None)
        )

    def _narrowed(self, tool: str, summary: str, rows: Sequence[int]) -> "Table":
        self._touch(tool, summary, rows)
        return Table(self._store, self._record, rows)

    def _computed(self, kind: str, columns: dict[str, list[Any]], rows: Sequence[Sequence[int]]) -> "Table":
        heading = replace(self._store.heading, name=f"{self.name} {kind}", is_log=False)
        store = Computed(heading, columns, [self._store.lines_behind(each) for each in rows])
        return Table(store, self._record, range(len(rows)))

    def _column(self, name: str) -> Column:
        return _remarked(name, self._store.column(self._store.find(name)))

    def _figures(self, name: str, purpose: str = "max") -> Column:
        """The column as numbers or, where the `purpose` needs only an order, as anything that has one."""
        column = self._store.column(self._store.find(name))
        figures = rankable(column) if purpose in ("min", "max") else numeric(column)
        if any(column.values) and all(value is None for value in figures.values):
            raise ValueError(f'"{name}" holds no numbers. These columns do: {self._of_type("number")}')
        return _remarked(name, figures)

    def _dates(self, name: str) -> Column:
        column = self._column(name)
        if column.type == "number" and (dates := as_counted_dates(column.cells)):
            return _remarked(name, dates)
        if column.type != "date":
            raise ValueError(f'"{name}" holds no dates. These columns do: {self._of_type("date")}')
        return column

    def _of_type(self, wanted: ColumnType) -> str:
        return ", ".join(name for name, found in self.types.items() if found == wanted) or "none"

    def _filled(self, name: str, values: Sequence[Any]) -> list[int]:
        rows = [row for row in self._rows if values[row] is not None]
        if skipped := len(self._rows) - len(rows):
            warn(f'{skipped} of {len(self._rows)} rows have no value for "{name}" and were left out')
        return rows

    def _reduce(self, how: str, verb: str, name: str) -> Any:
        values = self._figures(name, how).values
        rows = self._filled(name, values)
        if not rows:
            raise ValueError(f'there is no value of "{name}" to take the {how} of: {len(self._rows)} rows')
        result = REDUCERS[how]([values[row] for row in rows])
        behind = [row for row in rows if values[row] == result] if how in ("min", "max") else rows
        self._touch(how, f'{verb} {len(rows)} values of "{name}"', behind)
        return result

    def _extreme(self, tool: str, name: str, n: int) -> "Table":
        values = self._figures(name).values
        rows = sorted(self._filled(name, values), key=values.__getitem__, reverse=tool == "top")
        if 0 < n < len(rows) and (last := values[rows[n - 1]]) == values[rows[n]]:
            tied = [row for row in rows if values[row] == last]
            warn(f'{len(tied)} rows tie with "{name}" = {last}, and not all of them are among the {tool} {n}')
        return self._narrowed(tool, f'the {tool} {n} of {len(rows)} rows by "{name}"', rows[:n])

    def _groups(self, name: str, per: str | None) -> dict[Any, list[int]]:
        if per and per not in PERIODS:
            raise ValueError(f"per={per!r} is unknown. Use one of: {', '.join(PERIODS)}")
        values = (self._dates(name) if per else self._column(name)).values
        rows = self._filled(name, values)
        keys = [values[row] for row in rows]
        groups, note = gather(list(map(PERIODS[per], keys)) if per else keys, rows)
        if note:
            warn(f'"{name}": {note}')
        return groups


def _remarked(name: str, column: Column) -> Column:
    for note in column.notes:
        warn(f'"{name}": {note}')
    return column


def _clip(text: str) -> str:
    return " ".join(clip(text, width=_SHOWN_CHARS).split())
