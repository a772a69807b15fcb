"""A column, and what counts as a missing cell."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple

from rlm_tools.tables.vectors import Coded, Mapped
from rlm_tools.values.dates import Order
from rlm_tools.values.numbers import Mark

ColumnType = Literal["number", "date", "text"]

# "NA" and "None" are also a country and an answer, so in a text column only the first set is missing.
_ALWAYS_MISSING = frozenset({"", "n/a", "#n/a", "null", "\\n"})
_MISSING = _ALWAYS_MISSING | {"na", "n.a.", "nan", "none", "nil", "missing", "unknown", "tbd", "?", ".", ".."}
_MISSING |= {"-", "--", "---", "–", "—", "$-", "$ -", "$—", "$ —", "—%", "...", "…", "*", "**", "***", "n.d."}
_MISSING |= {":", "#div/0!", "#value!", "#ref!", "#num!", "#name?"}

# The unit of a sheet's percentages, which it holds as fractions of 1.
FRACTION = "fractions of 1"


class Note(NamedTuple):
    """Something that was assumed or set aside in reading a table.

    If it concerns only some `cells` of a column, `text` is the rest of a sentence that begins with one.
    """

    text: str
    topic: Literal["", "ambiguous", "labels", "remarks", "strays", "totals", "units", "year"] = ""
    cells: frozenset[str] | None = None


class Column(NamedTuple):
    """`values` are typed, with None where a cell is missing or unreadable; `cells` are as written.

    All numbers are in `unit`. Times are naive, and `offset` is the UTC offset that they were written with.
    """

    type: ColumnType
    values: Sequence[Any]
    cells: Sequence[str]
    notes: tuple[Note, ...] = ()
    unit: str | None = None
    offset: timedelta | None = None

    @classmethod
    def of(cls, values: Sequence[object]) -> "Column":
        """A column of values that are typed already."""
        # Lazily mapped values all have one type, so the first few are enough.
        kinds = set(map(type, values[:100] if isinstance(values, Mapped) else values)) - {type(None)}
        cells = Mapped(_as_cell, values)
        if kinds and all(issubclass(kind, int | float) for kind in kinds):
            return cls("number", values, cells)
        if kinds and all(issubclass(kind, date) for kind in kinds):
            return cls("date", values, cells)
        return cls("text", values, cells)

    def distinct(self) -> tuple["Column", Sequence[int]]:
        """A column with a row for each different cell, as far as that is known, and each row's code."""
        values, cells = self.values, self.cells
        if isinstance(values, Coded) and isinstance(cells, Coded) and values.codes is cells.codes:
            return self._replace(values=values.entries, cells=cells.entries), cells.codes
        return self, range(len(cells))

    def spread(self, codes: Sequence[int]) -> "Column":
        """The reverse of `distinct`: row `n` of the result is row `codes[n]` of this column."""
        return self._replace(values=Coded(self.values, codes), cells=Coded(self.cells, codes))


class ColumnFormat(NamedTuple):
    """Hints from the rest of the file, for cells that are ambiguous by themselves, such as 03/04/2021.

    `stated` are figures, such as "1.234", that a workbook holds as numbers: their point is a decimal point.
    """

    mark: Mark | None = None
    order: Order | None = None
    semicolons: bool = False
    is_log: bool = False
    is_sheet: bool = False
    stated: frozenset[str] = frozenset()


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def text_value(cell: str) -> str | None:
    return None if len(cell) < 5 and cell.lower() in _ALWAYS_MISSING else cell


def _as_cell(value: object) -> str:
    return "" if value is None else str(value)
