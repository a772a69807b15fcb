"""A table with a column for each year, quarter or month, transposed so that each of those is a row."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple

from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.names import loose
from rlm_tools.tables.store import Store
from rlm_tools.values.locales import months_named

MOST_TRANSPOSED_ROWS = 200
# A business year may be written 2023/24.
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-–/](?:20)?\d\d(?![-/]))?(?!\d)")
_YEAR_AND_MONTH = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])")
_QUARTER = re.compile(r"(?<![a-z])Q[1-4](?!\d)", re.IGNORECASE)


class Periods(NamedTuple):
    """`name` says what they are. `by_head` has the period of each column that stands for one."""

    name: str
    by_head: dict[str, Any]


class TableRow(NamedTuple):
    """A row of a table, or of its totals."""

    store: Store
    row: int

    @property
    def line(self) -> int:
        return self.store.lines()[self.row]


def periods_among(heads: Sequence[str]) -> Periods | None:
    """None unless two or more heads each stand for a period of their own."""
    years = {head: found[0] for head in heads if len(found := _YEAR.findall(head)) == 1}
    months, quarters = list(filter(_is_month, heads)), list(filter(_QUARTER.search, heads))
    for name, own in (("month", months), ("quarter", quarters)):
        if len(own) > 1 and years.keys() <= set(own):
            return Periods(name, {head: head for head in own})
    if len(years) < 2 or len(set(years.values())) < len(years) or not _measure_one_thing(list(years)):
        return None
    are_plain = all(map(str.isdigit, years.values()))
    return Periods("year", {head: int(year) if are_plain else year for head, year in years.items()})


def _measure_one_thing(heads: Sequence[str]) -> bool:
    """Whether the heads name one measure, unlike "People 2020" and "Income 2021". Some may add words."""
    words = [set(filterfalse(months_named, re.findall(r"[^\W\d]+", head.casefold()))) for head in heads]
    return all(min(words, key=len) <= own for own in words)


def _is_month(head: str) -> bool:
    return bool(_YEAR_AND_MONTH.fullmatch(head) or months_named(_YEAR.sub("", head).strip(" .-/")))


def rows_by_label(store: Store, periods: Periods, only: Sequence[str] = ()) -> dict[str, TableRow]:
    """The rows by their first text column. A repeated label gets its section added, or else its number."""
    column, totals = _label_column(store, periods), store.totals()
    places = [TableRow(own, row) for own in filter(None, (store, totals)) for row in range(len(own.lines()))]
    labels = [_cell(place, column) or ("total" if place.store is totals else "row") for place in places]
    _mark_repeats(labels, _sections(places, labels, periods), periods.name)
    _mark_repeats(labels, range(1, len(places) + 1), periods.name)
    rows = dict(zip(labels, places, strict=True))
    if unknown := [label for label in only if label not in rows]:
        raise KeyError(f"No row {unknown[0]!r}. The rows are: {', '.join(labels[:60])}")
    return {label: rows[label] for label in only} or rows


def _label_column(store: Store, periods: Periods) -> str:
    for name in store.names():
        if name not in periods.by_head and store.sample(name).type == "text":
            return name
    raise ValueError("no column of text names the rows")


def _mark_repeats(labels: list[str], suffixes: Sequence[object], reserved: str) -> None:
    """Add its suffix to each label that recurs, or that is the `reserved` name."""
    uses = Counter(map(loose, [reserved, *labels]))
    for at, suffix in enumerate(suffixes):
        if suffix and uses[loose(labels[at])] > 1:
            labels[at] += f" ({suffix})"


def _sections(places: Sequence[TableRow], labels: Sequence[str], periods: Periods) -> list[str]:
    """Each row's section: its "section" cell, or else the label of the last row without figures above it."""
    heading, by_place = "", {}
    for place, label in sorted(zip(places, labels, strict=True), key=lambda pair: pair[0].line):
        if not any(_cell(place, head) for head in periods.by_head):
            heading = label
        by_place[place] = _cell(place, "section") or heading
    return [by_place[place] for place in places]


def _cell(place: TableRow, name: str) -> str:
    return place.store.column(name).cells[place.row] if name in place.store.names() else ""


def transposed(periods: Periods, rows: Mapping[str, TableRow]) -> dict[str, list[Any]]:
    """A column of the periods, and one for each row."""
    if len(rows) > MOST_TRANSPOSED_ROWS:
        raise ValueError(
            f"at most {MOST_TRANSPOSED_ROWS} rows can become columns, so name those that you need"
        )
    stores = {place.store for place in rows.values()}
    figures = {store: [numeric(store.column(head)).values for head in periods.by_head] for store in stores}
    columns = {label: [values[row] for values in figures[store]] for label, (store, row) in rows.items()}
    return {periods.name: list(periods.by_head.values()), **columns}
