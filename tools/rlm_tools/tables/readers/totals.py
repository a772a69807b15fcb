"""Finding the rows that sum up others. Arithmetic finds them; a label or a gap in a row only adds weight.

A row's weight says how unlikely its figures are to be sums by chance: 3 after 1 and 2 weighs next to nothing,
and 435 after 130, 250 and 55 a great deal.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rlm_tools.tables.columns import Column
from rlm_tools.tables.readers.figure_rows import (
    NAMES_A_TOTAL,
    TOTAL_WORDS,
    FigureRows,
    Totals,
    holds_figures,
    is_total_word,
)
from rlm_tools.tables.readers.footers import count_closing_statistics, remarks_on_ends, undated_footer
from rlm_tools.tables.vectors import picked
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.numbers import exact_sum

_TOTAL_OF_PART = deferred_pattern(rf"(?i)(?:{TOTAL_WORDS}): *\w")
# A row of the first weight counts as a total. A last row of the second stays data, but gets a remark.
_TOTAL_WEIGHT = 50
_REMARK_WEIGHT = 15
_RUN_ROWS = 500
# Only so many labelled rows are tried against every run above them, or the time would be quadratic.
_WIDE_SEARCHES = 200
_MOST_REMARKS = 3


class _Fit(NamedTuple):
    """How a row compares with the sums of a run. `miss` is a column that is off, and where the run starts."""

    weight: float = 0
    miss: tuple[str, int] | None = None


def find_totals(columns: Mapping[str, Column], candidates: Sequence[int], stated: set[int]) -> Totals:
    """`stated` are the rows that the file itself marks as totals."""
    figures = {name: column.values for name, column in columns.items() if holds_figures(column)}
    labels = [column.cells for name, column in columns.items() if name not in figures and name != "section"]
    if not figures or not candidates:
        return Totals(sorted(stated), [])
    count = len(next(iter(figures.values())))
    sections = columns["section"].cells if "section" in columns else None
    table = FigureRows(figures, labels, sections, set(candidates), stated)
    found = _search(table, range(count))
    end = count - count_closing_statistics(table, count, set(found.rows))
    if end < count:
        found = _search(table, range(end))
    found = _with_totals_above(table, found, end)
    rows = _by_label(table, set(found.rows), count)
    aside = {*rows, *range(end, count), *stated}
    first = next(iter(columns.values()))
    footer = undated_footer(table, first.cells, aside) if first.type == "date" else Totals([], [])
    aside.update(footer.rows)
    # One remark a row is enough.
    remarks = dict([*footer.remarks, *remarks_on_ends(table, aside, count), *_remarks(found, rows)])
    return Totals(sorted(aside), list(remarks.items()))


def _with_totals_above(table: FigureRows, found: Totals, end: int) -> Totals:
    """Totals may also stand above their rows, which a search from the bottom up finds."""
    if found.rows[-1:] != [end - 1]:
        return max(found, _search(table, range(end)[::-1]), key=lambda each: len(each.rows))
    if len(found.rows) == 1 and found.remarks:  # a pivot table has subtotals above and its total below
        above = _search(table, range(end - 1)[::-1])
        if above.rows:
            return Totals([*above.rows, end - 1], above.remarks)
    return found


def _remarks(found: Totals, rows: set[int]) -> list[tuple[int, str]]:
    """`found` is what arithmetic gave, and `rows` are the totals after their labels were considered too."""
    fitting = set(found.rows)
    remarks = [(row, text) for row, text in found.remarks if (row in rows) == (row in fitting)]
    for row in sorted(rows - fitting):
        remarks.append((row, "is labelled as a total, but is not the sum of its rows"))
    return remarks[:_MOST_REMARKS]


def _by_label(table: FigureRows, found: set[int], count: int) -> set[int]:
    """Correct `found` so that rows with the same label are all totals or all data, as most of them are."""
    labels = {table.label(row) for row in found} - {""}
    if not labels:
        return found
    alike: defaultdict[str, set[int]] = defaultdict(set)
    for row in range(count):
        if (label := table.label(row)) in labels:
            alike[label].add(row)
    for label, rows in alike.items():
        fitting = len(rows & found)
        if fitting > 1 and 2 * fitting > len(rows) and NAMES_A_TOTAL.search(label):
            found = found | rows
        elif 4 * fitting < len(rows):
            found = found - {row for row in rows if len(table.words(row)) == len(table.labels)}
    return found


def _search(table: FigureRows, order: range) -> Totals:
    """Weak subtotals count if together they cover the whole table. Otherwise each must convince by itself."""
    trial = _Pass(table, order, on_trial=True)
    count = len(trial.found)
    if count > 1 and trial.found[-1] == order[-1] and trial.weight >= _TOTAL_WEIGHT * count:
        return Totals(trial.found, trial.remarks)
    strict = _Pass(table, order, on_trial=False)
    return Totals(strict.found, strict.remarks)


class _Pass:
    """Goes through the rows in `order`, keeping the running sums of those that are data."""

    def __init__(self, table: FigureRows, order: range, on_trial: bool) -> None:
        self._table, self._order, self._on_trial = table, order, on_trial
        self._data = array("i")
        self._sums = {name: array("d", [0]) for name in table.figures}
        self._starts = [0]  # where a run may begin in `_data`: after a total, or under a heading
        self.found: list[int] = []
        self.remarks: list[tuple[int, str]] = []
        self.weight = 1.0
        self._wide_searches = 0
        for row in order:
            if table.sections and self._data and table.sections[row] != table.sections[self._data[-1]]:
                self._starts.append(len(self._data))
            if row in table.candidates and self._is_total(row):
                self.found.append(row)
                self._starts.append(len(self._data))
                continue
            self._data.append(row)
            for name, sums in self._sums.items():
                sums.append(sums[-1] + (table.figures[name][row] or 0))

    def _is_total(self, row: int) -> bool:
        table, label = self._table, self._table.label(row)
        follows_total = self.found[-1:] == [row - self._order.step]
        if follows_total and self._repeats(row, row - self._order.step):
            return True  # a total brought forward from the page before
        if follows_total and self._order.step > 0 and _TOTAL_OF_PART.match(label):
            return True  # such as "Total: Food", whose rows need not be adjacent
        support = self._support(row, label)
        fit = max(self._fits(row, support), default=_Fit(), key=lambda each: each.weight)
        weight = fit.weight * support
        if row in table.stated or weight >= self._needed(row, support):
            self.weight *= max(weight, 1)
            self._remark_on(row, fit.miss)
            return True
        if is_total_word(label) and NAMES_A_TOTAL.search(label) and len(table.words(row)) == 1:
            return self._is_wrong_total(row, label)
        if row == self._order[-1] and self._order.step > 0:
            self._remark_on_last_row(row, label, weight, support)
        return False

    def _remark_on_last_row(self, row: int, label: str, weight: float, support: float) -> None:
        if weight >= _REMARK_WEIGHT:
            self.remarks.append((row, "equals the sum of the rows above it, but counts as data"))
        elif not label and support > 1 and self._exceeds_all(row):
            self.remarks.append((row, "has no label and exceeds all other rows together, but counts as data"))

    def _exceeds_all(self, row: int) -> bool:
        """Whether a row exceeds all others together, as the total does where only top rows are listed."""
        exceeds = [
            (values[row] or 0) > sum(abs(values[each] or 0) for each in self._data)
            for values in self._table.figures.values()
        ]
        # Half of the columns are enough, since a column of rates has a mean in its total row.
        return len(self._data) > 2 and exceeds[0] and 2 * sum(exceeds) >= len(exceeds)

    def _repeats(self, row: int, other: int) -> bool:
        numbers = self._table.numbers(row)
        return other in self._order and any(numbers) and numbers == self._table.numbers(other)

    def _support(self, row: int, label: str) -> float:
        """The factor by which a label such as "Total", or an empty label, multiplies a row's weight."""
        table, above = self._table, self._data[-20:]
        support = 1
        if is_total_word(label):
            support = 100
        elif NAMES_A_TOTAL.search(label):
            support = 30
        if any(not cells[row] and all(cells[each] for each in above) for cells in table.labels):
            support *= 20
        following = row + self._order.step
        if self._repeats(row, following) and label != table.label(following) and len(above) > 2:
            support *= 10  # carried forward, and brought forward in the next row
        return support

    def _needed(self, row: int, support: float) -> float:
        if self._on_trial:
            return 2
        if support >= 20:
            return _TOTAL_WEIGHT
        if row == self._order[-1]:
            return _TOTAL_WEIGHT if self._order.step > 0 else 4 * _TOTAL_WEIGHT
        return _TOTAL_WEIGHT * max(len(self._order) / support, 4)  # in a long table, some row fits by chance

    def _fits(self, row: int, support: float) -> Iterator[_Fit]:
        count = len(self._data)
        self._wide_searches += support > 1
        is_wide = row == self._order[-1] or (support > 1 and self._wide_searches <= _WIDE_SEARCHES)
        starts = {0, *self._starts[-30:]} if is_wide else {self._starts[-1]}
        for start in starts:
            # A total of one row needs a total's label, and either earlier totals or that row's name in it.
            if count - start > 1 or (count - start == 1 and support >= 30 and self._names_group(row)):
                yield self._fit(row, start)
        if is_wide and support >= 30:
            for start in range(max(count - _RUN_ROWS, 0), count - 1):
                fit = self._fit(row, start)
                yield fit._replace(weight=fit.weight / (count - start))

    def _names_group(self, row: int) -> bool:
        label = self._table.label(row).casefold()
        if len(self._order) == 2 and self._order.step > 0 and is_total_word(label):
            return True  # a report with one record
        return bool(self.found) or any(word.casefold() in label for word in self._table.words(self._data[-1]))

    def _fit(self, row: int, start: int) -> _Fit:
        """Compare a row's figures with the sums of the data rows from `start` on."""
        sums = {name: sums[-1] - sums[start] for name, sums in self._sums.items()}
        figures = {name: n for name, each in self._table.figures.items() if (n := each[row]) and sums[name]}
        near = [name for name, figure in figures.items() if math.isclose(figure, sums[name], rel_tol=0.002)]
        if not near:
            return _Fit()
        # A record fills its other cells. A total leaves them empty, or repeats its group's.
        own = set(self._table.words(row)) - set(self._table.words(self._data[-1]))
        weight, miss = 0.1 ** max(len(own) - 1, 0), None
        for name, figure in figures.items():
            latest = picked(self._table.figures[name], self._data[max(start, len(self._data) - 50) :])
            run = list(filter(None, latest))
            gap = abs(figure - sums[name])
            if gap <= 1e-9 * abs(self._sums[name][-1]):  # only the error of floats
                gap = 0
            if name in near:
                weight *= min(_surprise(figure, run, gap, len(self._data) - start), 1e6)
            else:
                weight /= 10
            if not miss and _is_near_miss(figure, run, gap):
                miss = name, start
        return _Fit(weight, miss)

    def _is_wrong_total(self, row: int, label: str) -> bool:
        """A bare "Total" that does not add up may be the file's mistake, or the name of a supplier."""
        start = self._starts[-1] if self._starts[-1] < len(self._data) else 0
        run, is_last = range(start, len(self._data)), row == self._order[-1]
        # A large figure in the top row may just be the leader of a ranking, so there it must exceed all.
        closes_table = is_last and len(run) > 1 and (self._order.step > 0 or self._exceeds_all(row))
        if closes_table:
            for name, values in self._table.figures.items():
                figure = values[row]
                if figure and abs(figure) > max(abs(values[self._data[at]] or 0) for at in run):
                    self._remark_on(row, (name, 0))
                    return True
        if len(run) != 1:
            remark = f"is labelled {label!r} but is no sum of other rows, and counts as data"
            self.remarks.append((row, remark))
        return False

    def _remark_on(self, row: int, miss: tuple[str, int] | None) -> None:
        if miss and len(self.remarks) < _MOST_REMARKS:
            name, start = miss
            values = self._table.figures[name]
            ours = exact_sum(values[each] or 0 for each in self._data[start:])
            remark = f'gives a total of {values[row]} for "{name}", but its rows add up to {ours}'
            self.remarks.append((row, remark))


def _is_near_miss(total: float, run: Sequence[float], gap: float) -> bool:
    """Whether `total` looks like the sum of `run`, but is somewhat off."""
    return len(run) > 1 and 0 < gap < 0.25 * abs(total) and abs(total) > max(map(abs, run))


def _surprise(total: float, run: Sequence[float], gap: float, rows: int) -> float:
    """The odds against `total` being this near to the sum by chance: how many other values it could have."""
    if len(run) < 2:
        return 2 if rows == 1 else 1
    grain = math.gcd(*(round(number * 10**6) for number in run)) / 10**6
    # Beside one figure that dwarfs the rest, any of its size would be near the sum.
    rest = math.fsum(sorted(map(abs, run))[:-1])
    surprise = min(abs(total), 10 * rest) / max(grain, 4 * gap, 1e-6, 1e-9 * abs(total))
    if min(run) > 0 or max(run) < 0:  # a row like the others is seldom as large as many of them
        return surprise * (len(run) - 1) ** 2
    return surprise
