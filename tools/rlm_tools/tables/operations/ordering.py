"""The order of text: versions by their parts, clock times by the time, and figures by their size."""

import re
from functools import cached_property
from typing import Any

from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.tables.column_types.inference import numeric, sample_cells
from rlm_tools.tables.columns import Column
from rlm_tools.values.cell_numbers import read_number, read_quantity
from rlm_tools.values.clocks import are_stopwatch_times, read_clock
from rlm_tools.values.deferred import deferred_pattern
from rlm_tools.values.units import family_of, in_unit

# 1.10.2, 3:16, 9/30, 2008-09, or 9:00 - 9:30.
_IN_PARTS = deferred_pattern(r"v?\d+(?:[.:]\d+)+\w*(?: ?[-–] ?\d+:\d\d)?|\d+/\d+|\d{4}[-–]\d\d")


def text_key(text: object) -> str:
    """Text as it is compared: without regard to case or spacing."""
    return " ".join(str(text).casefold().split())


def natural(text: str) -> list[Any]:
    """A key under which 1.9 comes before 1.10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,30})", text_key(text)))]


class OrderedText(str):
    """Text that is not ordered by its letters. This base class orders versions, seasons and the like."""

    @classmethod
    def sort_key(cls, text: str) -> Any:
        return natural(text)

    @cached_property
    def _key(self) -> Any:
        return self.sort_key(self)

    def _key_of(self, other: str) -> Any:
        return other._key if isinstance(other, OrderedText) else self.sort_key(other)

    def __lt__(self, other: str) -> bool:
        return bool(self._key < self._key_of(other))

    def __gt__(self, other: str) -> bool:
        return bool(self._key > self._key_of(other))


class ClockTime(OrderedText):
    is_stopwatch = False

    @classmethod
    def seconds(cls, text: str) -> float | None:
        """The seconds in a time, or in "30 min". A bare 10 is 10:00, and a score's 25:0 is 25:00."""
        padded = f"{text}:00" if text.isdigit() else re.sub(r":(\d)$", r":0\1", text)
        found = read_clock(padded, cls.is_stopwatch) or read_number(text)
        return in_unit(found, "s") if found and family_of([found.unit or "", "s"]) else None

    @classmethod
    def sort_key(cls, text: str) -> Any:
        """Any other text comes after the times."""
        seconds = cls.seconds(text)
        return (1, text_key(text)) if seconds is None else (0, seconds)

    @classmethod
    def warn_if_bare(cls, bound: object) -> None:
        if str(bound).isdigit() and int(str(bound)):
            warn(f"beside clock times, {bound} was read as {'minutes' if cls.is_stopwatch else 'hours'}")
            advise(f"compare with '{bound} s' or '{bound} min' if that is meant")


class StopwatchTime(ClockTime):
    is_stopwatch = True


ORDERS = (OrderedText, ClockTime, StopwatchTime)


def clock_kind(column: Column) -> type[ClockTime] | None:
    """How a text column is read, if most of it is clock times."""
    some = sample_cells(column) if column.type == "text" else []
    others = [cell for cell in some if not read_clock(cell)]
    # Beside 1:8 or 3:100, a 1:12 is a ratio or a verse.
    if 2 * len(others) >= len(some) or any(re.fullmatch(r"\d+:\d+", cell) for cell in others):
        return None
    return StopwatchTime if are_stopwatch_times(some) else ClockTime


def special_order(column: Column) -> type[OrderedText] | None:
    """The class that orders a text column, if it is all clock times or all versions."""
    values = column.distinct()[0].values
    if column.type != "text" or not any(values):
        return None
    if all(value is None or read_clock(str(value)) for value in values):
        return clock_kind(column)
    if all(value is None or _IN_PARTS.fullmatch(str(value)) for value in values):
        return OrderedText
    return None


def rankable(column: Column) -> Column:
    """The column as numbers, dates or text with an order of its own."""
    if kind := special_order(column):
        entries, codes = column.distinct()
        return entries._replace(values=[value and kind(value) for value in entries.values]).spread(codes)
    return numeric(column) if column.type == "text" else column


def is_mostly_figures(column: Column) -> bool:
    """Whether at least half of a text column is figures."""
    some = sample_cells(column)
    if not some or special_order(column):
        return False
    return 2 * sum(bool(read_quantity(cell)) for cell in some) >= len(some)
