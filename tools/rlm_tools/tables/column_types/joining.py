"""One column from the columns of several files, whose units, zones and years may differ."""

from array import array
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from rlm_tools.tables.column_types.dates import with_years
from rlm_tools.tables.column_types.inference import read_column
from rlm_tools.tables.columns import Column, ColumnFormat, Note
from rlm_tools.tables.vectors import (
    MICROSECOND,
    NO_MOMENT,
    Chained,
    Coded,
    Moments,
    all_micros,
    joined_numbers,
)


def filled_with(cell: str, count: int) -> Column:
    return Column("text", [cell or None], [cell]).spread(bytes(count))


def join_columns(name: str, pieces: Sequence[Column]) -> Column:
    entries, codes = zip(*(piece.distinct() for piece in pieces), strict=True)
    cells = Chained([each.cells for each in entries])
    shifted = (map(start.__add__, each) for start, each in zip(cells.starts, codes, strict=False))
    rows = joined_numbers(shifted)
    filled = [each for each in entries if any(value is not None for value in each.values)]
    notes = tuple(dict.fromkeys(note for each in entries for note in each.notes))
    if len({each.type for each in filled}) != 1 or len({each.unit for each in filled} - {None}) > 1:
        return read_column(name, Coded(cells, rows), ColumnFormat())
    if any(note.topic == "ambiguous" for note in notes):
        # Another file may settle what one leaves open.
        together = read_column(name, Coded(cells, rows), ColumnFormat())
        if (together.type, together.unit) == (filled[0].type, filled[0].unit) and not together.notes:
            return together
    values: Sequence[Any] = Chained([each.values for each in entries])
    if filled[0].type == "date" and any(isinstance(next(filter(None, e.values)), datetime) for e in filled):
        values, notes = _as_one_clock(entries, notes)
    return Column(filled[0].type, values, cells, notes, filled[0].unit).spread(rows)


def _as_one_clock(
    pieces: Sequence[Column], notes: tuple[Note, ...]
) -> tuple[Sequence[Any], tuple[Note, ...]]:
    offsets = {piece.offset for piece in pieces if piece.type == "date"}
    in_utc = len(offsets - {None}) > 1
    micros = array("q")
    for piece in pieces:
        shift = (piece.offset or timedelta()) // MICROSECOND if in_utc else 0
        micros.extend(each if each == NO_MOMENT else each - shift for each in all_micros(piece.values))
    if in_utc:
        rest = ", and those with none are as written" if None in offsets else ""
        notes += (Note(f"the files' times have different offsets, so they are given in UTC{rest}"),)
    values = Moments(micros)
    if not any(note.topic == "year" for note in notes):
        return values, notes
    placed, year_notes = with_years([value for value in values if value])
    moments = iter(placed)
    notes = (*(note for note in notes if note.topic != "year"), *year_notes)
    return [value and next(moments) for value in values], notes
