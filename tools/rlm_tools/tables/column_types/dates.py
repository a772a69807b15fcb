"""Reading a column as dates: in one order, one zone, and with a year where the neighbours give one."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import TypeVar

from rlm_tools.tables.columns import Column, ColumnFormat, Note
from rlm_tools.tables.vectors import Coded
from rlm_tools.values.cell_dates import read_dates
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.dates import NO_YEAR, as_datetime, comparable, from_epoch, year_doubt

Moment = TypeVar("Moment", bound=date)

_SPREADSHEET_DAY_0 = datetime(1899, 12, 30)
# What databases and spreadsheets write for "no date". They could also be real dates.
_PLACEHOLDER_DAYS = (datetime(1970, 1, 1), datetime(1900, 1, 1), _SPREADSHEET_DAY_0, datetime(1753, 1, 1))
_NEW_YEAR_JUMP = timedelta(days=300)
_LONG_GAP_MONTHS = 6


def as_dates(cells: Coded[str], found: Mapping[str, date], doubt: str | None, form: ColumnFormat) -> Column:
    # The year 1 stands for no date, and 9999 for no end.
    real = {cell: value for cell, value in found.items() if value.year > 1}
    endless = frozenset(cell for cell, value in real.items() if value.year == 9999)
    moments, zone_note = comparable(list(real.values()))
    moments, year_notes = with_years(moments)
    read = dict(zip(real, moments, strict=True))
    notes = [Note(doubt, "ambiguous")] if doubt else []
    if zone_note:
        notes.append(Note(zone_note))
    if placeholders := endless | _placeholder_cells(read):
        notes.append(Note("may be a placeholder, but counts as a date", cells=placeholders))
    entries = list(map(read.get, cells.entries))
    column = Column("date", entries, cells.entries, (*notes, *year_notes), offset=_offset(real.values()))
    if _names_no_year(read) and _span(moments) > _NEW_YEAR_JUMP:
        counted = _counting_years(Coded(entries, cells.codes))
        if form.is_log or _is_one_season(counted):
            return column._replace(values=counted, cells=cells)
    return column.spread(cells.codes)


def _offset(moments: Iterable[date]) -> timedelta | None:
    """The offset that the times share. Times with different ones are converted to UTC."""
    offsets = {moment.utcoffset() for moment in moments if isinstance(moment, datetime)} - {None}
    return timedelta() if len(offsets) > 1 else next(iter(offsets), None)


def _names_no_year(read: Mapping[str, date]) -> bool:
    first = next(iter(read), "")
    return bool(first) and read[first].year == NO_YEAR and str(NO_YEAR) not in first


def numbers_as_dates(cells: Sequence[str], spreadsheet: bool = True) -> Column | None:
    """Numbers as Unix times, 20210304 or a spreadsheet's days, if all fit. 0 stands for "never"."""
    coded = Coded.of(cells)
    numbers = {cell: found.value for cell in coded.entries if (found := read_number(cell)) and found.value}
    if not numbers:
        return None
    stamps: dict[str, date] = {cell: stamp for cell, n in numbers.items() if (stamp := from_epoch(n))}
    stamps = stamps or read_dates(numbers)[0]
    if len(stamps) == len(numbers):
        return as_dates(coded, stamps, None, ColumnFormat())
    if spreadsheet and all(20_000 < number < 60_000 for number in numbers.values()):
        days = {cell: _SPREADSHEET_DAY_0 + timedelta(seconds=round(n * 86400)) for cell, n in numbers.items()}
        return as_dates(coded, days, "the numbers were read as a spreadsheet's dates", ColumnFormat())
    return None


def lacks_year(value: date) -> bool:
    """Whether its year is the placeholder `NO_YEAR`, or one of the next few, reached at a New Year."""
    return isinstance(value, datetime) and NO_YEAR <= value.year < NO_YEAR + 4


def with_years(moments: list[date]) -> tuple[list[date], list[Note]]:
    """A time that names no year takes the one that puts it nearest to the others."""
    if not (note := year_doubt(moments)):
        return moments, []
    known = sorted(as_datetime(moment) for moment in moments if not lacks_year(moment))
    if not known:
        return moments, [Note(note, "year")]
    middle = known[len(known) // 2]
    years = [year for year in (middle.year, middle.year - 1, middle.year + 1) if 0 < year < 10_000]

    def nearest(moment: date) -> date:
        return min((in_year(as_datetime(moment), year) for year in years), key=lambda m: abs(m - middle))

    placed = [nearest(moment) if lacks_year(moment) else moment for moment in moments]
    note = f"some times name no year: they were placed beside the others, near {middle.date()}"
    return placed, [Note(note)]


def over_new_year(moments: list[date]) -> list[date]:
    """Times without years, from several files. If most of the year has none, they start after that gap."""
    months = sorted({moment.month for moment in moments})
    starts = [later for earlier, later in pairwise(months) if later - earlier > _LONG_GAP_MONTHS]
    if not starts:
        return moments
    return [in_year(moment, NO_YEAR if moment.month >= starts[0] else NO_YEAR + 1) for moment in moments]


def in_year(moment: Moment, year: int) -> Moment:
    try:
        return moment.replace(year=year)
    except ValueError:  # the 29th of February
        return moment.replace(year=year, day=28)


def _span(moments: Sequence[date]) -> timedelta:
    return max(moments) - min(moments)


def _is_one_season(values: Sequence[date | None]) -> bool:
    """Whether the dates rise through less than a year, as in a schedule, and unlike a list of birthdays."""
    days = list(filter(None, values))
    return len(days) > 3 and days == sorted(days) and _span(days) < timedelta(days=365)


def _counting_years(values: Coded[date | None]) -> Coded[date | None]:
    """Move on a year wherever dates without years pass from December to January."""
    years, previous = 0, None
    counted: list[date | None] = []
    for value in values:
        if value:
            if previous and previous - value > _NEW_YEAR_JUMP:
                years += 1
            elif previous and years and value - previous > _NEW_YEAR_JUMP:  # a late entry of December
                years -= 1
            previous = value
        counted.append(in_year(value, NO_YEAR + years) if value and years else value)
    return Coded.of(counted)


def _placeholder_cells(read: Mapping[str, date]) -> frozenset[str]:
    """The cells such as 1970-01-01 that are far earlier than all others, and so probably mean no date."""
    zeros = [cell for cell, value in read.items() if as_datetime(value) in _PLACEHOLDER_DAYS]
    others = [value.year for cell, value in read.items() if cell not in zeros] if zeros else []
    return frozenset(cell for cell in zeros if others and min(others) - read[cell].year > 15)
