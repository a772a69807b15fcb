"""The tests behind `Table.where`."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from rlm_tools.logs.levels import SAME_LEVEL, level_keys
from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.tables.column_types.dates import numbers_as_dates
from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import FRACTION, Column, is_missing
from rlm_tools.tables.operations.date_conditions import date_comparison
from rlm_tools.tables.operations.ordering import clock_kind, natural, text_key
from rlm_tools.tables.vectors import unboxed
from rlm_tools.values.cell_numbers import read_quantity
from rlm_tools.values.clocks import read_clock
from rlm_tools.values.dates import as_datetime
from rlm_tools.values.numbers import scaled
from rlm_tools.values.units import in_unit, unit_of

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
TRUTH_WORDS = {True: ("true", "yes", "y", "t", "1"), False: ("false", "no", "n", "f", "0")}


@dataclass(frozen=True)
class col:
    """Another column of the same row, to compare with: `t.where("spent", ">", col("budget"))`."""

    name: str


def condition(column: Column, op: str, value: Any, is_level: bool) -> RowTest:
    """Whether a row passes. A missing value is neither less nor more than anything, but differs from all."""
    cells = column.cells
    if op == "!=" or op.startswith("not "):
        test = condition(column, "=" if op == "!=" else op.removeprefix("not "), value, is_level)
        return lambda row: not test(row)
    if op == "missing" or (op == "=" and value in (None, "")):
        return lambda row: column.values[row] is None or is_missing(cells[row])
    if op == "in":
        return _any_of(column, _as_list(value), is_level)
    if op == "between":
        return _between(column, value)
    if op in COMPARISONS:
        column = _as_compared_with(column, value)
        return _any_of(column, [value], is_level) if op == "=" else _comparison(column, op, value)
    literal = r"\s+".join(map(re.escape, str(value).split()))
    patterns = {"contains": literal, "startswith": f"^{literal}", "endswith": f"{literal}$", "matches": value}
    search = re.compile(patterns[op], re.IGNORECASE).search
    return lambda row: bool(search(cells[row]))


def values_passing(column: Column, op: str, value: Any, is_level: bool = False) -> list[Any]:
    """The column's different values that meet a condition."""
    entries = column.distinct()[0]
    test = condition(entries, op, value, is_level)
    return [each for row, each in enumerate(entries.values) if each is not None and test(row)]


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _between(column: Column, bounds: Any) -> RowTest:
    if isinstance(bounds, str) or not isinstance(bounds, Sequence) or len(bounds) != 2:
        raise ValueError('"between" takes two values, both included: where(column, "between", (low, high))')
    low, high = condition(column, ">=", bounds[0], False), condition(column, "<=", bounds[1], False)
    start, end = (read_clock(str(bound)) for bound in bounds)
    if column.type == "date" and start and end and start.value > end.value:  # over midnight
        return lambda row: low(row) or high(row)
    return lambda row: low(row) and high(row)


def _as_compared_with(column: Column, value: Any) -> Column:
    """Numbers that are compared with a date may be Unix times."""
    if column.type == "number" and isinstance(value, str | date) and not read_quantity(str(value).strip()):
        return numbers_as_dates(column.cells) or column
    return column


def _any_of(column: Column, choices: Sequence[Any], is_level: bool) -> RowTest:
    if column.type == "date":
        tests = [date_comparison(column, "=", choice) for choice in choices]
        return lambda row: any(test(row) for test in tests)
    wanted: set[str] = set()
    for choice in choices:
        wanted.update(TRUTH_WORDS[choice] if isinstance(choice, bool) else [text_key(choice)])
    if is_level:
        return _any_level(column, wanted)
    flags = bytes(map(wanted.__contains__, map(text_key, column.cells)))
    if column.type == "text":
        return lambda row: bool(flags[row])
    numbers, values = {as_number(column, choice) for choice in choices} - {None}, unboxed(column.values)
    return lambda row: bool(flags[row]) or values[row] in numbers


def _any_level(column: Column, words: set[str]) -> RowTest:
    wanted = {SAME_LEVEL.get(word, word) for word in words}
    matches = [
        text_key(cell) in wanted or not wanted.isdisjoint(level_keys(text_key(level or "")))
        for cell, level in zip(column.cells, column.values, strict=True)
    ]
    return matches.__getitem__


def holds_truths(column: Column) -> bool:
    """Whether it is a text column of yes and no, however they are spelled."""
    words = {*TRUTH_WORDS[True], *TRUTH_WORDS[False]}
    values = column.distinct()[0].values
    return any(values) and all(value is None or text_key(value) in words for value in values)


def holds_in_list(column: Column, value: object) -> RowTest | None:
    """Whether a cell is a list, such as "red, blue", with `value` as one of its items. None if none is."""
    wanted = text_key(value)
    texts = (cell.casefold() for cell in column.cells)
    flags = [wanted in text and wanted in re.split(" ?[,;|] ?", text) and text != wanted for text in texts]
    return flags.__getitem__ if any(flags) else None


def as_number(column: Column, value: Any) -> Any:
    """What `value` is in the column's unit, or None if it is no number."""
    if isinstance(value, int | float):
        check_scale(column, value)
        return value
    if not (found := read_quantity(str(value).strip())):
        return None
    if unit_of(found) == "%" and column.unit == FRACTION:
        return scaled(found.value, 1, 100)
    if unit_of(found) == "%" and not column.unit and _are_within(column, 1):
        warn(f"the column holds fractions of 1, so {value!r} was read as {found.value / 100}")
        return found.value / 100
    if not unit_of(found):
        check_scale(column, found.value)
    return in_unit(found, column.unit)


def check_scale(column: Column, number: float) -> None:
    """Warn if `number` seems meant as a percentage: a sheet holds 7.5% as 0.075, so 5 would be 500%."""
    if column.unit == FRACTION and abs(number) > 1 and _are_within(column, abs(number)):
        warn(f"a sheet holds 7.5% as 0.075, so {number} was read as {100 * number:g}%, beyond every value")
        advise(f"compare with '{number}%' if that is meant")


def _are_within(column: Column, size: float) -> bool:
    return all(abs(value or 0) <= size for value in column.distinct()[0].values)


def _comparison(column: Column, op: str, value: Any) -> RowTest:
    compare = COMPARISONS[op]
    if column.type == "date":
        return date_comparison(column, op, value)
    if (kind := clock_kind(column)) and (seconds := kind.seconds(str(value))) is not None:
        kind.warn_if_bare(value)
        return lambda row: (own := kind.seconds(column.cells[row])) is not None and compare(own, seconds)
    if column.type == "text":
        bound = natural(str(value))
        return lambda row: column.values[row] is not None and compare(natural(column.cells[row]), bound)
    number, values = as_number(column, value), unboxed(column.values)
    if number is None:
        raise ValueError(f"the column holds {column.type}s, which cannot be compared with {value!r}")
    return lambda row: (each := values[row]) is not None and compare(each, number)


def between_columns(left: Column, op: str, right: Column) -> RowTest:
    if op not in COMPARISONS:
        raise ValueError(f"two columns can be compared with {' '.join(COMPARISONS)} only")
    if left.type != right.type or (clock_kind(left) and clock_kind(right)):
        left, right = numeric(left), numeric(right)
    keys: dict[str, Callable[[Any], Any]] = {"text": natural, "date": as_datetime, "number": operator.pos}
    key, compare = keys[left.type], COMPARISONS[op]

    def test(row: int) -> bool:
        one, other = left.values[row], right.values[row]
        return one is not None and other is not None and compare(key(one), key(other))

    return test
