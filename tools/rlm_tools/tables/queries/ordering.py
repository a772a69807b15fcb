"""The order of text: versions by their parts, clock times by the time, and figures by their size."""

import re
from typing import Any

from rlm_tools.tables.column_types.inference import numeric, some_cells
from rlm_tools.tables.columns import Column
from rlm_tools.values.cell_numbers import read_quantity
from rlm_tools.values.clocks import are_stopwatch_times, read_clock


def text_key(text: object) -> str:
    """Text as it is compared: without regard to case or spacing."""
    return " ".join(str(text).casefold().split())


def natural(text: str) -> list[Any]:
    """A key under which 1.9 comes before 1.10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d{1,30})", text_key(text)))]


class OrderedText(str):
    """Text that is not ordered by its letters. As it stands, it is a version."""

    __slots__ = ()

    @classmethod
    def sort_key(cls, text: str) -> Any:
        return natural(text)

    def __lt__(self, other: str) -> bool:
        return bool(self.sort_key(self) < self.sort_key(other))

    def __gt__(self, other: str) -> bool:
        return bool(self.sort_key(self) > self.sort_key(other))


class ClockTime(OrderedText):
    __slots__ = ()
    is_stopwatch = False

    @classmethod
    def seconds(cls, text: str) -> float | None:
        """A bare 10 is 10:00."""
        found = read_clock(f"{text}:00" if text.isdigit() else text, cls.is_stopwatch)
        return found.value if found else None

    @classmethod
    def sort_key(cls, text: str) -> Any:
        """Any other text comes after the times."""
        seconds = cls.seconds(text)
        return (1, text_key(text)) if seconds is None else (0, seconds)


class StopwatchTime(ClockTime):
    __slots__ = ()
    is_stopwatch = True


ORDERS = (OrderedText, ClockTime, StopwatchTime)


def clock_kind(column: Column) -> type[ClockTime] | None:
    """How a text column is read, if most of it is clock times."""
    some = some_cells(column) if column.type == "text" else []
    if 2 * sum(bool(read_clock(cell)) for cell in some) <= len(some):
        return None
    return StopwatchTime if are_stopwatch_times(some) else ClockTime


def own_order(column: Column) -> type[OrderedText] | None:
    """That of a text column which is all clock times or all versions."""
    values = column.distinct()[0].values
    if column.type != "text" or not any(values):
        return None
    if all(value is None or read_clock(str(value)) for value in values):
        return clock_kind(column)
    if all(value is None or re.fullmatch(r"v?\d+([.:]\d+)+\w*", str(value)) for value in values):
        return OrderedText
    return None


def rankable(column: Column) -> Column:
    """The column as numbers, dates or text with an order of its own."""
    if kind := own_order(column):
        entries, codes = column.distinct()
        return entries._replace(values=[value and kind(value) for value in entries.values]).spread(codes)
    return numeric(column) if column.type == "text" else column


def is_mostly_figures(column: Column) -> bool:
    """Whether at least half of a text column is figures."""
    some = some_cells(column)
    if not some or own_order(column):
        return False
    return 2 * sum(bool(read_quantity(cell)) for cell in some) >= len(some)
