"""What to tell the user of a table or a column. Only what could change a value from the rows at hand."""

import re
from collections.abc import Callable, Sequence
from typing import Literal
from unicodedata import normalize

from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.columns import Column, Note, is_missing
from rlm_tools.tables.operations.ordering import clock_kind, text_key
from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import filled_flags, flagged, picked
from rlm_tools.values.cell_numbers import read_quantity
from rlm_tools.values.units import unit_of

# A column is only compared, or its values are given out, or they are counted, summed or averaged.
Use = Literal["compared", "shown", "aggregated"]
# Says where a row stands, such as " in line 7".
Locate = Callable[[int], str]

_FOOTNOTE = re.compile(r"(?<=[^\W\d]{3}) ?(?:\^\w{1,2}|\[\w{1,2}\]|[*†‡¹²³])$")
# Two figures or more, of which the first is no year.
_UNORDERED_DATE = re.compile(r"(?!\d{4}-)\D*\d++\D+\d")
_EXAMPLES = 3
_UNITS_CHECKED = 2000
# A column with more different values holds no labels.
_LABELS_CHECKED = 10_000


def table_warnings(store: Store, equalities: Sequence[tuple[str, object]], counts_rows: bool) -> list[str]:
    """`equalities` are columns, each with the value that every row at hand has in it."""
    notes = store.notes()
    left_out = set()
    if any(_excludes_totals(store, name, value) for name, value in equalities):
        left_out.add("totals")
    if equalities:  # A heading between the rows would not have passed the filter anyway.
        left_out.add("remarks")
    if equalities or not counts_rows:
        left_out.add("strays")
    notes = [note for note in notes if note.topic not in left_out]
    if store.info.is_joined:  # each note names its own file
        return [note.text for note in notes]
    return [f"{store.info.source}: {note.text}" for note in notes]


def _excludes_totals(store: Store, name: str, value: object) -> bool:
    totals = store.totals()
    if not totals or name not in totals.names():
        return False
    column = totals.column(name)
    if isinstance(value, str):  # in a column of numbers or dates, it may spell a total's value otherwise
        return store.column(name).type == "text" and text_key(value) not in map(text_key, column.cells)
    return isinstance(value, int | float) and value not in numeric(column).values


def spelling_warning(name: str, column: Column, value: object) -> str | None:
    """A warning if a test for "Acme" misses "Acme.", "Acme[1]", "<Acme>" or full-width letters."""
    cells, wanted = column.distinct()[0].cells, text_key(value)
    bare = _without_marks(wanted)
    if column.type != "text" or not bare or len(cells) > _LABELS_CHECKED:
        return None
    for cell in cells:
        if _without_marks(cell) == bare and text_key(cell) != wanted:
            return f'"{name}" also has {cell!r}, which was not taken for {value!r}'
    return None


def word_warning(name: str, column: Column, value: object) -> str | None:
    """A warning for a test that found nothing, if it sought a word among numbers."""
    if (
        column.type != "number"
        or not value
        or not re.search(r"[^\W\d]", str(value))
        or read_quantity(str(value))
    ):
        return None
    if text_key(value) in map(text_key, column.distinct()[0].cells):
        return f'"{name}" holds numbers, so its cells with {value!r} are NULL, and were not found'
    return f'"{name}" holds numbers, so no row has {value!r}'


def date_warning(name: str, column: Column) -> str | None:
    """A warning for a column that is used as dates, if it is text whose order is not that of time."""
    if column.type != "text" or clock_kind(column):
        return None
    if cell := next(filter(_UNORDERED_DATE.match, column.distinct()[0].cells[:_LABELS_CHECKED]), None):
        return f'"{name}" was used as a date, but is text: {cell[:40]!r} was not read as one'
    return None


def is_iso_date(value: object) -> bool:
    return isinstance(value, str) and bool(re.match(r"\d{4}-\d\d(?:-\d\d|$)", value))


def _without_marks(text: str) -> str:
    bare = normalize("NFKC", _FOOTNOTE.sub("", text)).casefold().rstrip(".,;")
    return bare[1:-1] if bare.startswith("<") and bare.endswith(">") else bare


def column_warnings(name: str, column: Column, rows: Sequence[int], use: Use, locate: Locate) -> list[str]:
    found = []
    for note in column.notes:
        if note.cells is None:
            if _bears_on(note, column, rows, use):
                found.append(f'"{name}": {note.text}')
        elif holding := _rows_holding(column, note.cells, rows):
            found.append(f'"{name}": {column.cells[holding[0]]!r}{locate(holding[0])} {note.text}')
    if left_out := _left_out(name, column, rows, use, locate):
        found.append(left_out)
    return found


def _bears_on(note: Note, column: Column, rows: Sequence[int], use: Use) -> bool:
    if note.topic == "year":
        return use != "compared"
    if note.topic == "units" and len(rows) <= _UNITS_CHECKED:
        figures = filter(None, map(read_quantity, set(picked(column.cells, rows))))
        return len(set(map(unit_of, figures))) > 1
    return True


def _rows_holding(column: Column, cells: frozenset[str], rows: Sequence[int]) -> Sequence[int]:
    entries, codes = column.distinct()
    return flagged(bytes(map(cells.__contains__, entries.cells)), codes, rows)


def _left_out(name: str, column: Column, rows: Sequence[int], use: Use, locate: Locate) -> str | None:
    """A cell that could not be read always matters. A missing one does only where values are added up."""
    if column.type == "text" and use != "aggregated":
        return None
    entries, codes = column.distinct()
    filled = filled_flags(entries.values)
    if 0 not in filled:
        return None
    is_lacking = bytearray(len(filled))
    for code, has_value in enumerate(filled):
        if not has_value and (use == "aggregated" or not is_missing(entries.cells[code])):
            is_lacking[code] = 1
    lacking = flagged(bytes(is_lacking), codes, rows)
    if not lacking:
        return None
    examples = _examples(column, lacking)
    first = column.cells[examples[0]]
    why = " (formulas that were never calculated)" if first.startswith("=") else ""
    lacked = "value" if is_missing(first) else column.type
    listed = ", ".join(_quoted(column.cells[row]) + locate(row) for row in examples)
    count = f"{len(lacking)} of {len(rows)} rows"
    return f'{count} have no {lacked} for "{name}" and were left out, such as {listed}{why}'


def _examples(column: Column, rows: Sequence[int]) -> list[int]:
    """The first row of each different cell. Unreadable cells come first, and empty ones last."""
    firsts: dict[str, int] = {}
    for row, cell in zip(rows, picked(column.cells, rows), strict=True):
        firsts.setdefault(cell, row)
    ordered = sorted(firsts, key=lambda cell: (is_missing(cell), not cell))
    return [firsts[cell] for cell in ordered[:_EXAMPLES]]


def _quoted(cell: str) -> str:
    return repr(cell[:40]) if cell else "an empty cell"


def concerns_cell(column: Column, row: int) -> bool:
    """Whether `column_warnings` could say anything of this one value, in a loop over any of the rows."""
    if column.type != "text" and column.values[row] is None and not is_missing(column.cells[row]):
        return True
    return any(note.cells is None or column.cells[row] in note.cells for note in column.notes)
