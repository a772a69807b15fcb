"""The tests behind `Table.where`."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from rlm_tools.dates import NO_YEAR, as_datetime, period
from rlm_tools.logs import SAME_LEVEL
from rlm_tools.numbers import read_number
from rlm_tools.tables.columns import Column, Habits, as_counted_dates, as_numbers, is_missing

RowTest = Callable[[int], bool]

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OTHERS = ("contains", "startswith", "endswith", "matches", "in", "between", "missing")
OPERATORS = (*COMPARISONS, *_OTHERS, *(f"not {name}" for name in _OTHERS))
SPELLINGS = {"==": "=", "is": "=", "<>": "!=", "is not": "!=", "before": "<", "after": ">"}
_TRUTH = {True: ("true", "yes", "y", "t", "1"), False: ("false", "no", "n", "f", "0")}


@dataclass(frozen=True)
class col:
    """Another column of the same row, to compare with: `t.where("spent", ">", col("budget"))`."""

    name: str


def fold(text: object) -> str:
    return " ".join(str(text).casefold().split())


def numeric(column: Column) -> Column:
    return column if column.type == "number" else as_numbers(column.cells, Habits())


def condition(column: Column, op: str, value: Any, is_level: bool) -> RowTest:
    """Whether a row passes. A missing value is neither less nor more than anything, but differs from all."""
    cells = column.cells
    if op == "!=" or op.startswith("not "):
        test = condition(column, "=" if op == "!=" else op.removeprefix("not "), value, is_level)
        return lambda row: not test(row)
    if op == "missing" or (op == "=" and value in (None, "")):
        return lambda row: column.values[row] is None or is_missing(cells[row])
    if op == "in":
        choices = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return _any_of(column, list(choices), is_level)
    if op == "between":
        if isinstance(value, str) or not isinstance(value, Sequence) or len(value) != 2:
            raise ValueError(
                '"between" takes two values, both included: where(column, "between", (low, high))'
            )
        low, high = (condition(column, *bound, is_level) for bound in zip((">=", "<="), value, strict=True))
        return lambda row: low(row) and high(row)
    if op in COMPARISONS:
        if column.type == "number" and isinstance(value, str | date) and _number(value) is None:
            column = as_counted_dates(column.cells) or column
        return _any_of(column, [value], is_level) if op == "=" else _comparison(column, op, value)
    literal = r"\s+".join(map(re.escape, str(value).split()))
    patterns = {"contains": literal, "startswith": f"^{literal}", "endswith": f"{literal}$", "matches": value}
    search = re.compile(patterns[op], re.IGNORECASE).search
    return lambda row: bool(search(cells[row]))


def _any_of(column: Column, choices: Sequence[Any], is_level: bool) -> RowTest:
    if column.type == "date":
        tests = [_comparison(column, "=", choice) for choice in choices]
        return lambda row: any(test(row) for test in tests)
    wanted = {word for each in choices for word in (_TRUTH[each] if isinstance(each, bool) else [fold(each)])}
    if is_level:
        wanted = {SAME_LEVEL.get(word, word) for word in wanted}
        wanted |= {short for short, full in SAME_LEVEL.items() if full in wanted}
    cells = {cell for cell in set(column.cells) if fold(cell) in wanted}
    numbers = {_number(each) for each in choices} - {None} if column.type == "number" else set()
    return lambda row: column.cells[row] in cells or column.values[row] in numbers


def lists_holding(column: Column, rows: Sequence[int], value: object) -> int:
    """The number of rows whose cell is a list, such as "red, blue", with `value` as one of its items."""
    wanted = fold(value)
    lists = {
        cell
        for cell in set(column.cells)
        if wanted in re.split(" ?[,;|] ?", text := fold(cell)) and text != wanted
    }
    return sum(column.cells[row] in lists for row in rows) if lists else 0


def _number(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    found = read_number(str(value).strip())
    return found and found.value


def _comparison(column: Column, op: str, value: Any) -> RowTest:
    compare = COMPARISONS[op]
    if column.type == "date":
        return _date_comparison(column, op, value)
    if column.type == "text":
        bound = _natural(str(value))
        return lambda row: column.values[row] is not None and compare(_natural(column.cells[row]), bound)
    number = _number(value)
    if number is None:
        raise ValueError(f"the column holds {column.type}s, which cannot be compared with {value!r}")
    return lambda row: column.values[row] is not None and compare(column.values[row], number)


class Label(str):
    """Text in an order under which 1.9 comes before 1.10."""

    __slots__ = ()

    def __lt__(self, other: str) -> bool:
        return _natural(self) < _natural(other)

    def __gt__(self, other: str) -> bool:
        return _natural(self) > _natural(other)


def _natural(text: str) -> list[Any]:
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,30})", fold(text)))]


def rankable(column: Column) -> Column:
    """Numbers, dates, or text such as versions and clock times, which has an order but is no quantity."""
    if column.type != "text":
        return column
    if all(re.fullmatch(r"v?\d+([.:]\d+)+\w*", value) for value in column.values if value):
        return column._replace(values=[value and Label(value) for value in column.values])
    return numeric(column)


def _date_comparison(column: Column, op: str, value: Any) -> RowTest:
    is_clock = bool(re.fullmatch(r"\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?", str(value)))
    if isinstance(value, datetime):
        start = value.replace(tzinfo=None)
        end = start + timedelta(microseconds=1)
    else:
        start, end = period(f"2000-01-01 {value}" if is_clock else str(value), column.cells)
    moments = [as_datetime(each) if each else None for each in column.values]
    if is_clock:
        moments = [each and datetime.combine(start, each.time()) for each in moments]
    elif known := list(filter(None, moments)):
        start, end = _in_year_of(min(known), max(known), start, end)
    low, high = {
        "=": (start, end),
        "<": (datetime.min, start),
        "<=": (datetime.min, end),
        ">": (end, datetime.max),
        ">=": (start, datetime.max),
    }[op]
    return lambda row: (moment := moments[row]) is not None and low <= moment < high


def _in_year_of(first: datetime, last: datetime, start: datetime, end: datetime) -> tuple[datetime, datetime]:
    """If either names no year, move the period to the year in which it meets the column."""
    if start.year != NO_YEAR and (first.year != NO_YEAR or start.year == last.year):
        return start, end
    starts = [start.replace(year=year) for year in range(first.year, last.year + 1)]
    meeting = [each for each in starts if first - (end - start) < each <= last] or starts[:1]
    if len(meeting) > 1 or end - start > timedelta(days=31):
        raise ValueError("the dates cannot be compared, since only one side names a year")
    return meeting[0], meeting[0] + (end - start)


def between_columns(left: Column, op: str, right: Column) -> RowTest:
    if op not in COMPARISONS:
        raise ValueError(f"two columns can be compared with {' '.join(COMPARISONS)} only")
    if left.type != right.type:
        left, right = numeric(left), numeric(right)
    keys: dict[str, Callable[[Any], Any]] = {"text": _natural, "date": as_datetime, "number": operator.pos}
    key, compare = keys[left.type], COMPARISONS[op]

    def test(row: int) -> bool:
        one, other = left.values[row], right.values[row]
        return one is not None and other is not None and compare(key(one), key(other))

    return test
