"""One column from the columns of several files, whose units, zones and years may differ."""

from array import array
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

from rlm_tools.tables.column_types.dates import lacks_year, over_new_year, with_years
from rlm_tools.tables.column_types.inference import read_column
from rlm_tools.tables.columns import Column, ColumnFormat, Note
from rlm_tools.tables.vectors import MICROSECOND, NO_MOMENT, Chained, Coded, Moments, all_micros, int_array

Notes = tuple[Note, ...]


def filled_with(cell: str, count: int) -> Column:
    return Column("text", [cell or None], [cell]).spread(bytes(count))


def join_columns(name: str, pieces: Sequence[Column]) -> Column:
    entries, codes = zip(*(piece.distinct() for piece in pieces), strict=True)
    cells, rows = _joined_cells(entries, codes)
    filled = list(filter(_has_values, entries))
    notes = tuple(dict.fromkeys(chain.from_iterable(each.notes for each in entries)))
    types, units = {each.type for each in filled}, {each.unit for each in filled} - {None}
    if len(types) != 1 or len(units) > 1:
        return read_column(name, Coded(cells, rows), ColumnFormat())
    kind, unit = filled[0].type, filled[0].unit
    if any(note.topic == "ambiguous" for note in notes):
        # Another file may settle what one leaves open, such as the order of day and month.
        together = read_column(name, Coded(cells, rows), ColumnFormat())
        if (together.type, together.unit, together.notes) == (kind, unit, ()):
            return together
    values: Sequence[Any] = Chained([each.values for each in entries])
    if kind == "date" and any(map(_holds_times, filled)):
        values, zone_notes = _on_one_clock(entries)
        values, notes = _in_their_years(values, notes + zone_notes)
    return Column(kind, values, cells, notes, unit).spread(rows)


def _joined_cells(
    entries: Sequence[Column], codes: Sequence[Sequence[int]]
) -> tuple[Sequence[str], Sequence[int]]:
    """The distinct cells of each file in turn, and the position of each row's cell among them."""
    cells = Chained([each.cells for each in entries])
    return cells, int_array(
        map(start.__add__, each) for start, each in zip(cells.starts, codes, strict=False)
    )


def _has_values(column: Column) -> bool:
    return any(value is not None for value in column.values)


def _holds_times(column: Column) -> bool:
    return isinstance(next(filter(None, column.values)), datetime)


def _on_one_clock(pieces: Sequence[Column]) -> tuple[Moments, Notes]:
    offsets = {piece.offset for piece in pieces if piece.type == "date"}
    if len(offsets - {None}) < 2:
        return Moments(array("q", chain.from_iterable(all_micros(piece.values) for piece in pieces))), ()
    micros = array("q")
    for piece in pieces:
        shift = (piece.offset or timedelta()) // MICROSECOND
        micros.extend(each if each == NO_MOMENT else each - shift for each in all_micros(piece.values))
    rest = ", and those with none are as written" if None in offsets else ""
    note = Note(f"the files' times have different offsets, so they are given in UTC{rest}")
    return Moments(micros), (note,)


def _in_their_years(times: Sequence[Any], notes: Notes) -> tuple[Sequence[Any], Notes]:
    """A file whose times name no year takes it from the others."""
    others = tuple(note for note in notes if note.topic != "year")
    if others == notes:
        return times, notes
    placed, year_notes = with_years(list(filter(None, times)))
    if all(map(lacks_year, placed)):
        placed = over_new_year(placed)
    moments = iter(placed)
    return [time and next(moments) for time in times], (*others, *year_notes)
