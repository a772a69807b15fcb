"""Giving a column its type, from all of its cells together."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any, Literal, NamedTuple

from rlm_tools.dates import NO_YEAR, comparable, from_epoch, read_dates, year_doubt
from rlm_tools.deferred import deferred_pattern
from rlm_tools.numbers import Mark, decimal_mark, read_number
from rlm_tools.units import on_one_scale

ColumnType = Literal["number", "date", "text"]

# Of the filled cells, this share has to be numbers or dates. The others are reported.
_TYPED_SHARE = 0.75
_PROBED_CELLS = 200
_SPREADSHEET_DAY_0 = datetime(1899, 12, 30)
# "NA" and "None" are also a country and an answer, so in a text column only the first set is missing.
_ALWAYS_MISSING = frozenset({"", "n/a", "#n/a", "null", "\\n"})
_MISSING = _ALWAYS_MISSING | {"na", "n.a.", "nan", "none", "nil", "missing", "unknown", "tbd", "?", ".", ".."}
_MISSING |= {"-", "--", "---", "–", "—", "$-", "$ -", "$—", "$ —", "—%", "...", "…", "*", "**", "***", "n.d."}
_MISSING |= {":", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}
_TIME_NAME = deferred_pattern(
    r"(?:(?i:time|date|epoch|stamp|created|updated|modified|expires|seen|login|unix)"
    r"|(?i:(?<![a-z])(?:ts|t|at|on|when|day|start|end))|(?<=[a-z])(?:At|On|Ts))(?i:[\W_]*(?:[mun]?s|utc|millis))?\W*$"
)
_LABEL_NAME = deferred_pattern(
    r"(?i)(?<![a-z])(?:version|ver|release|revision|section|clause|phone)(?![a-z])"
)


class Column(NamedTuple):
    """`values` are typed, with None where a cell is missing or unreadable; `cells` are as written."""

    type: ColumnType
    values: Sequence[Any]
    cells: Sequence[str]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: Sequence[object]) -> "Column":
        """A column of values that are typed already."""
        filled = [value for value in values if value is not None]
        cells = ["" if value is None else str(value) for value in values]
        if filled and all(isinstance(value, int | float) for value in filled):
            return cls("number", values, cells)
        return cls(
            "date" if filled and all(isinstance(value, date) for value in filled) else "text", values, cells
        )


class Habits(NamedTuple):
    """What the file as a whole suggests, for cells that do not tell by themselves."""

    mark: Mark | None = None
    semicolons: bool = False
    is_log: bool = False


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def read_column(name: str, cells: Sequence[str], habits: Habits) -> Column:
    filled = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    probe = [cell for cell in cells[:: len(cells) // _PROBED_CELLS + 1] if not is_missing(cell)]
    if len(probe) < _PROBED_CELLS / 10:
        probe = [cell for cell in cells if not is_missing(cell)][:_PROBED_CELLS]
    needed = max(1, _TYPED_SHARE * len(probe))
    numbers = [found.value for cell in probe if (found := read_number(cell))]
    is_time = bool(_TIME_NAME.search(name))
    if is_time and len(numbers) >= needed and (dates := as_counted_dates(cells, "date" in name.lower())):
        return dates
    if is_time or len(numbers) < needed:
        dated = read_dates(probe, habits.is_log)[0]
        if sum(cell in dated for cell in probe) >= needed:
            return _as_dates(cells, *read_dates(filled, habits.is_log), habits)
    if len(numbers) >= needed and not _are_labels(name, filled):
        return as_numbers(cells, habits)
    return Column("text", [None if cell.lower() in _ALWAYS_MISSING else cell for cell in cells], cells)


def as_counted_dates(cells: Sequence[str], spreadsheet: bool = True) -> Column | None:
    """Numbers as Unix times, 20210304 or a spreadsheet's days, if all fit. 0 stands for "never"."""
    numbers = {cell: found.value for cell in set(cells) if (found := read_number(cell)) and found.value}
    stamps: dict[str, date] = {
        cell: stamp for cell, number in numbers.items() if (stamp := from_epoch(number))
    }
    stamps = stamps or read_dates(numbers)[0]
    if numbers and len(stamps) == len(numbers):
        return _as_dates(cells, stamps, None, Habits())
    if numbers and spreadsheet and all(20_000 < number < 60_000 for number in numbers.values()):
        days = {cell: _SPREADSHEET_DAY_0 + timedelta(seconds=round(n * 86400)) for cell, n in numbers.items()}
        return _as_dates(cells, days, "the numbers were read as a spreadsheet's dates", Habits())
    return None


def _are_labels(name: str, filled: Sequence[str]) -> bool:
    """Whether reading the cells as numbers would lose something: a leading zero, or 1.10 beside 1.1."""
    if any(cell[0] == "0" and len(cell) > 2 and cell.isdigit() for cell in filled):
        return True
    if _LABEL_NAME.search(name):
        return any(re.fullmatch(r"\d+\.\d*0|\d+(\.\d+){2,}|\+\d+", cell) for cell in filled)
    counted = {f"{major}.{minor}" for major in range(10) for minor in (1, 9, 10, 11)}.intersection(filled)
    return len(filled) < _PROBED_CELLS and any(
        {f"{major}.{minor}" for minor in (1, 9, 10, 11)} <= counted for major in range(10)
    )


def as_numbers(cells: Sequence[str], habits: Habits) -> Column:
    filled = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    marked = [cell for cell in filled if "," in cell or "." in cell]
    mark = decimal_mark(marked[:: len(marked) // 5000 + 1]) or habits.mark
    is_unclear = not mark and habits.semicolons
    if is_unclear and not any("." in cell for cell in marked):
        mark = ","  # which is why the file has semicolons
    found = {cell: number for cell in filled if (number := read_number(cell, mark))}
    values, notes = on_one_scale(list(found.values()))
    if is_unclear and (unclear := next((cell for cell in marked if cell in found), None)):
        notes.append(
            f"{unclear!r} is ambiguous: read as {found[unclear].value}, though its mark may part thousands"
        )
    elif len({decimal_mark([cell]) for cell in marked[:5000] if cell in found} - {None}) > 1:
        notes.append(
            f"both decimal points and decimal commas occur: where either fits, {mark or '.'!r} was taken"
        )
    read = dict(zip(found, values, strict=True))
    return Column("number", list(map(read.get, cells)), cells, (*notes, *_unread(cells, read, "numbers")))


def _as_dates(cells: Sequence[str], found: Mapping[str, date], doubt: str | None, habits: Habits) -> Column:
    moments, zone_note = comparable(list(found.values()))
    read = dict(zip(found, moments, strict=True))
    values = list(map(read.get, cells))
    no_year = year_doubt(moments[:1])
    if no_year and habits.is_log:
        _count_years(values)
    notes = (*filter(None, (doubt, zone_note, no_year)), *_unread(cells, read, "dates"))
    return Column("date", values, cells, notes)


def _count_years(values: list[date | None]) -> None:
    """Move on a year wherever a log without years passes from December to January."""
    years, previous = 0, None
    for index, value in enumerate(values):
        if isinstance(value, datetime):
            years += previous is not None and previous - value > timedelta(days=300)
            previous = value
            if years:
                leap_day = (value.month, value.day) == (2, 29)
                values[index] = value.replace(year=NO_YEAR + years, day=value.day - leap_day)


def _unread(cells: Sequence[str], read: dict[str, Any], kind: str) -> list[str]:
    unread = [cell for cell in cells if cell not in read and not is_missing(cell)]
    examples = ", ".join(repr(cell[:40]) for cell in list(dict.fromkeys(unread))[:3])
    return [f"{len(unread)} values are not {kind} and count as missing, such as {examples}"] if unread else []
