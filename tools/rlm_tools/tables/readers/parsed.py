"""A table that a reader takes from a source. Rows are read, and a column typed, when first needed."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.column_types.inference import read_column, with_shared_conventions
from rlm_tools.tables.column_types.joining import filled_with
from rlm_tools.tables.columns import Column, ColumnFormat, Note
from rlm_tools.tables.messages import unlisted_cells
from rlm_tools.tables.names import place_name
from rlm_tools.tables.readers.cells import MAX_COLUMNS, Cells, PackedCells, ReadPass, Record, ignore_progress
from rlm_tools.tables.readers.data_rows import REMARKS, with_labels_filled
from rlm_tools.tables.readers.figure_rows import Totals
from rlm_tools.tables.readers.total_candidates import totals_and_strays
from rlm_tools.tables.store import MemoryStore, Store, TableInfo
from rlm_tools.tables.vectors import Coded, picked

# Up to this size a table is read whole at once. A larger one is described from a sample, and read by Arrow.
SMALL_BYTES = 1_500_000
SAMPLE_ROWS = 500
_FIRST_LABELS = 200


class ColumnSpec(NamedTuple):
    """Where a column comes from: the cells under `key`, each put through `derive`."""

    key: str
    derive: Callable[[str], str] | None = None


def own_fields(keys: Sequence[str]) -> Mapping[str, ColumnSpec]:
    return {key: ColumnSpec(key) for key in keys}


@dataclass
class RowReader:
    """How to get a table's cells.

    `read` gives all rows, one by one. For a large table, `read_sample` gives a few cheaply, and
    `read_in_bulk` all of them quickly, or None if they are too irregular. `fields` makes the columns from the
    keys met so far. A grid was laid out for the eye, so it may hold totals: the file marks `stated_totals`.
    `optional` columns belong to the format, so a script may name them though no row fills them.
    """

    keys: Sequence[str]
    read: Callable[[ReadPass], Iterable[Record]]
    read_sample: Callable[[ReadPass], Iterable[Record]] | None = None
    read_in_bulk: Callable[[ReadPass], Cells | None] | None = None
    fields: Callable[[Sequence[str]], Mapping[str, ColumnSpec]] = own_fields
    form: ColumnFormat = ColumnFormat()  # noqa: RUF009
    is_grid: bool = False
    stated_totals: frozenset[int] = frozenset()
    optional: Sequence[str] = ()


class _Rows(NamedTuple):
    """`kept` are the rows of `cells` that are data."""

    cells: Cells
    fields: Mapping[str, ColumnSpec]
    kept: Sequence[int]
    lines: Sequence[int]
    totals: Sequence[int]
    notes: list[Note]


class Parsed(Store):
    def __init__(self, corpus: Corpus, info: TableInfo, reader: RowReader) -> None:
        self.info, self._corpus, self._reader = info, corpus, reader
        self.is_sampled = reader.read_sample is not None and info.size > SMALL_BYTES
        self.declared = tuple(reader.keys)
        self.progress: Callable[[int], None] = ignore_progress
        self._columns: dict[str, Column] = {}
        self._sample_columns: dict[str, Column] = {}
        self._unlisted: dict[str, Column | None] = {}

    def names(self) -> list[str]:
        is_read = "_rows" in vars(self) or not self.is_sampled
        return list(self._rows.fields if is_read else self._sample_fields)

    def lines(self) -> Sequence[int]:
        return self._rows.lines

    def column(self, name: str) -> Column:
        if name not in self._rows.fields and (unlisted := self._unlisted_column(name)):
            return unlisted
        if name not in self._columns:
            self._columns[name] = self._typed(name)
        return self._columns[name]

    def _typed(self, name: str) -> Column:
        rows = self._rows
        field = rows.fields.get(name) or self._sample_fields[name]
        cells = _taken(_cells_of(rows.cells, field), rows.kept)
        notes: tuple[Note, ...] = ()
        if self._reader.is_grid and name in self.declared[:-1][:3]:
            cells, notes = self._with_labels(name, cells)
        column = rows.cells.typed(name, cells, self._form)
        return column._replace(notes=column.notes + notes)

    def sample(self, name: str) -> Column:
        if not self.is_sampled or name not in self._sample_fields:
            return self.column(name)
        if name not in self._sample_columns:
            cells = _cells_of(self._sample, self._sample_fields[name])
            self._sample_columns[name] = read_column(name, cells, self._form)
        return self._sample_columns[name]

    def cell(self, name: str, row: int) -> str:
        if not self.is_sampled or name in self._columns or name not in self._rows.fields:
            return super().cell(name, row)
        key, derive = self._rows.fields[name]
        cell = self._rows.cells.cell(key, self._rows.kept[row])
        return derive(cell) if derive else cell

    def notes(self) -> list[Note]:
        return self._rows.notes

    def totals(self) -> Store | None:
        rows = self._rows
        if not rows.totals:
            return None
        columns = {}
        for name, (key, _) in rows.fields.items():
            columns[name] = read_column(name, [rows.cells.cell(key, row) for row in rows.totals], self._form)
        return MemoryStore(self.info, columns, [rows.cells.lines[row] for row in rows.totals])

    def has_unlisted(self, name: str) -> bool:
        return self._unlisted_column(name) is not None

    def _unlisted_column(self, name: str) -> Column | None:
        if self.info.is_log and name not in self._unlisted:
            self._unlisted[name] = self._log_column(name)
        return self._unlisted.get(name)

    def _log_column(self, name: str) -> Column | None:
        """A rare field, a part of the messages, or a field of the format that no entry fills."""
        if name == "level" and name not in self._rows.fields:
            # Not listed, so that nobody is led to count errors in it, but there for a script that names it.
            note = Note("the log gives no levels, so no entry has one")
            return filled_with("", len(self.lines()))._replace(notes=(note,))
        cells = self._rows.cells.column(name)
        if not any(cells.entries):
            cells = Coded.of(unlisted_cells(self, name))
        if any(cells.entries):
            return self._rows.cells.typed(name, cells, ColumnFormat())
        return filled_with("", len(self.lines())) if name in self._reader.optional else None

    @cached_property
    def _sample(self) -> Cells:
        if not self.is_sampled or not self._reader.read_sample:
            return self._read[0]
        return PackedCells(self._reader.keys, self._reader.read_sample(ReadPass()), ReadPass())

    @cached_property
    def _sample_fields(self) -> Mapping[str, ColumnSpec]:
        return self._reader.fields(self._sample.names[:MAX_COLUMNS])

    @cached_property
    def _form(self) -> ColumnFormat:
        if not self._reader.is_grid:
            return self._reader.form
        return with_shared_conventions(self._reader.form, map(self._sample.column, self._sample.names[:100]))

    @cached_property
    def _read(self) -> tuple[Cells, ReadPass]:
        if self.is_sampled and self._reader.read_in_bulk:
            reading = ReadPass(self.progress)
            if cells := self._reader.read_in_bulk(reading):
                cells.names = list(dict.fromkeys([*self._sample.names, *cells.names]))
                return cells, reading
        reading = ReadPass(self.progress)
        return PackedCells(self._reader.keys, self._reader.read(reading), reading), reading

    @cached_property
    def _rows(self) -> _Rows:
        cells, reading = self._read
        fields = self._reader.fields(cells.names[:MAX_COLUMNS])
        totals = Totals([], [])
        strays: list[int] = []
        if self._reader.is_grid:
            stated = self._reader.stated_totals
            totals, strays = totals_and_strays(cells, self._sample, self._form, reading.suspects, stated)
        notes = list(self._notes(cells, reading, totals, strays))
        every = range(len(cells.lines))
        if not totals.rows:
            return _Rows(cells, fields, every, cells.lines, [], notes)
        kept = array("i", filterfalse(set(totals.rows).__contains__, every))
        return _Rows(cells, fields, kept, array("i", picked(cells.lines, kept)), totals.rows, notes)

    def _notes(
        self, cells: Cells, reading: ReadPass, totals: Totals, strays: Sequence[int]
    ) -> Iterator[Note]:
        yield from map(Note, reading.notes)
        for what, (count, line) in reading.flagged.items():
            # In a CSV file, such a line may be a record with the wrong separator.
            is_heading = what == REMARKS and self._corpus.source_at(line).kind != "csv"
            yield Note(f"some {what}: {self._place(line, count)}", "remarks" if is_heading else "")
        if len(cells.names) > MAX_COLUMNS:
            yield Note(f"columns beyond the first {MAX_COLUMNS} are left out")
        for row, remark in totals.remarks:
            yield Note(f"{self._place(cells.lines[row])} {remark}", "totals" if row in totals.rows else "")
        if strays:
            places = self._place(cells.lines[strays[0]], len(strays))
            yield Note(f"rows with no figures may be headings or notes, but are counted: {places}", "strays")
        if totals.rows:
            places = self._place(cells.lines[totals.rows[0]], len(totals.rows))
            yield Note(f"total rows are not counted as data: {places}", "totals")

    def _with_labels(self, name: str, cells: Coded[str]) -> tuple[Coded[str], tuple[Note, ...]]:
        """Fill group labels down over blank cells. A column has such labels only if the one before it has."""
        if not cells or not cells[0] or all(cells[:_FIRST_LABELS]):
            return cells, ()
        at = self.declared.index(name)
        if at and not any(note.topic == "labels" for note in self.column(self.declared[at - 1]).notes):
            return cells, ()
        if not (filled := with_labels_filled(cells, totals=len(self._rows.totals), is_inner=at > 0)):
            return cells, ()
        row = next(row for row, cell in enumerate(cells) if not cell)
        place = self._place(self._rows.lines[row])
        text = f"blank cells take the label above them, such as {filled[row]!r} in {place}"
        return filled, (Note(text, "labels"),)

    def _place(self, line: int, count: int = 1) -> str:
        """Such as "line 7 and 2 more", where `line` is the first of `count`."""
        name = place_name(self._corpus.place(line))
        return f"{name} and {count - 1} more" if count > 1 else name


def _cells_of(cells: Cells, field: ColumnSpec) -> Coded[str]:
    column = cells.column(field.key)
    if not field.derive:
        return column
    return Coded.of(map(field.derive, column.entries)).take(column.codes)


def _taken(cells: Coded[str], rows: Sequence[int]) -> Coded[str]:
    if len(rows) == len(cells):
        return cells
    if isinstance(cells.entries, list):
        return Coded.of(picked(cells, rows))
    return cells.take(rows)
