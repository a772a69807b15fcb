"""Where a table's columns are kept. Rows are read, and a column typed, when first needed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import chain

from rlm_tools.dates import comparable
from rlm_tools.tables.cells import MAX_COLUMNS, PackedCells, Record
from rlm_tools.tables.columns import Column, Habits, read_column
from rlm_tools.tables.names import loose

# Up to this size a table is read whole at once. A larger one is described from a sample.
SMALL_BYTES = 1_500_000
SAMPLE_ROWS = 500


@dataclass
class Reading:
    """What a reader set aside in one pass over a table."""

    notes: list[str] = field(default_factory=list)
    totals: list[Record] = field(default_factory=list)


Reader = Callable[[Reading], Iterable[Record]]


@dataclass
class Heading:
    """What is known of a table before any row is read. `size` is in bytes."""

    name: str
    title: str = ""
    source: str = ""
    line_num: int = 0
    size: int = 0
    is_log: bool = False


class Store(ABC):
    heading: Heading
    is_sampled = False
    declared: tuple[str, ...] = ()  # the columns known without reading a row

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def lines(self) -> Sequence[int]:
        """The corpus line of each row."""

    @abstractmethod
    def column(self, name: str) -> Column: ...

    def sample(self, name: str) -> Column:
        return self.column(name)

    def cell(self, name: str, row: int) -> str:
        """One cell as written, for showing. In a large table it costs far less than its column."""
        return self.column(name).cells[row]

    def notes(self) -> list[str]:
        """What was set aside in reading the rows."""
        return []

    def totals(self) -> "Store | None":
        return None

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        lines = self.lines()
        return lines if rows == range(len(lines)) else [lines[row] for row in rows]

    def find(self, name: str) -> str:
        """The column that `name` means, whatever its case and punctuation."""
        if name in self.names():
            return name
        for spelling in (loose(str(name)), loose(str(name).rpartition(".")[2])):
            if len(alike := [known for known in self.names() if loose(known) == spelling]) == 1:
                return alike[0]
        if self.is_sampled:
            self.lines()  # a full pass may meet a column that the sample lacks
            if name in self.names():
                return name
        close = get_close_matches(str(name), self.names(), 1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise KeyError(f"No column {name!r}. {hint}The columns are: {', '.join(self.names()[:60])}")


class Parsed(Store):
    """Rows that `read` takes from a source. `glance` gives some of them cheaply, if the source is large."""

    def __init__(
        self, heading: Heading, names: Iterable[str], read: Reader, glance: Reader | None, habits: Habits
    ) -> None:
        self.heading, self.is_sampled = heading, glance is not None
        self.declared, self._read, self._glance, self._habits = tuple(names), read, glance, habits
        self._reading: Reading | None = None
        self._columns: dict[str, Column] = {}
        self._samples: dict[str, Column] = {}

    @cached_property
    def _glanced(self) -> PackedCells:
        if not self._glance:
            return self._cells
        return PackedCells(self.declared, self._glance(Reading()), self.heading.is_log)

    @cached_property
    def _cells(self) -> PackedCells:
        reading = Reading()
        cells = PackedCells(self.declared, self._read(reading), self.heading.is_log)
        if len(cells.names) >= MAX_COLUMNS:
            reading.notes.append(f"fields beyond the first {len(cells.names)} are left out")
        self._reading = reading
        return cells

    def names(self) -> list[str]:
        return list(self._glanced.names | (self._cells.names if self._reading else {}))

    def lines(self) -> Sequence[int]:
        return self._cells.lines

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = read_column(name, self._cells.column(name), self._habits)
        return self._columns[name]

    def sample(self, name: str) -> Column:
        if not self._glance or name not in self._glanced.names:
            return self.column(name)
        if name not in self._samples:
            self._samples[name] = read_column(name, self._glanced.column(name), self._habits)
        return self._samples[name]

    def cell(self, name: str, row: int) -> str:
        return self._cells.cell(name, row) if self.is_sampled else super().cell(name, row)

    def notes(self) -> list[str]:
        return self._reading.notes if self._reading else []

    def totals(self) -> Store | None:
        names = self._cells.names
        records = self._reading.totals if self._reading else []
        return Parsed(self.heading, names, lambda _: records, None, self._habits) if records else None


class Joined(Store):
    """The rows of several tables, one after another, with a column `file` that tells them apart."""

    def __init__(self, name: str, parts: Sequence[Store]) -> None:
        headings = [part.heading for part in parts]
        size, is_log = sum(each.size for each in headings), all(each.is_log for each in headings)
        title = f"{len(parts)} {'logs' if is_log else 'tables'} read as one"
        self.heading = Heading(name, title, headings[0].source, headings[0].line_num, size, is_log)
        self.parts = parts
        self._glanced = parts[:: len(parts) // 20 + 1]
        self.is_sampled = len(self._glanced) < len(parts) or any(part.is_sampled for part in parts)
        self._columns: dict[str, Column] = {}
        self._lines: list[int] | None = None

    def names(self) -> list[str]:
        parts = self._glanced if self._lines is None else self.parts
        return list(dict.fromkeys([*chain.from_iterable(part.names() for part in parts), "file"]))

    def lines(self) -> Sequence[int]:
        if self._lines is None:
            self._lines = [line for part in self.parts for line in part.lines()]
        return self._lines

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self.lines()
            self._columns[name] = _join(name, list(self._pieces(name, whole=True)))
        return self._columns[name]

    def sample(self, name: str) -> Column:
        return _join(name, list(self._pieces(name, whole=False)))

    def _pieces(self, name: str, whole: bool) -> Iterator[Column]:
        for part in self.parts if whole else self._glanced:
            if name in part.names():
                yield part.column(name) if whole else part.sample(name)
            else:
                count = len(part.lines() if whole else part.sample(part.names()[0]).cells)
                cell = part.heading.source if name == "file" else ""
                yield Column("text", [cell or None] * count, [cell] * count)

    def notes(self) -> list[str]:
        return [f"{part.heading.source}: {note}" for part in self.parts for note in part.notes()]


def _join(name: str, pieces: Sequence[Column]) -> Column:
    cells = [cell for piece in pieces for cell in piece.cells]
    types = {piece.type for piece in pieces if any(value is not None for value in piece.values)}
    if len(types) != 1:
        return read_column(name, cells, Habits())
    values = [value for piece in pieces for value in piece.values]
    if types == {"date"}:
        moments = iter(comparable([value for value in values if value])[0])
        values = [value and next(moments) for value in values]
    notes = dict.fromkeys(note for piece in pieces for note in piece.notes)
    return Column(types.pop(), values, cells, tuple(notes))


class Computed(Store):
    """Rows that a tool worked out, each with the corpus lines that it rests on."""

    def __init__(
        self, heading: Heading, columns: Mapping[str, Sequence[object]], behind: Sequence[Sequence[int]]
    ) -> None:
        self.heading, self._behind = heading, behind
        self._columns = {name: Column.of(values) for name, values in columns.items()}
        self._lines = [lines[0] if lines else heading.line_num for lines in behind]

    def names(self) -> list[str]:
        return list(self._columns)

    def lines(self) -> Sequence[int]:
        return self._lines

    def column(self, name: str) -> Column:
        return self._columns[name]

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        distinct = {id(self._behind[row]): self._behind[row] for row in rows}  # rows may share one list
        return list(dict.fromkeys(chain.from_iterable(distinct.values())))


class Widened(Store):
    """The rows of `base`, with further columns."""

    def __init__(self, base: Store, cells: Mapping[str, Sequence[str]]) -> None:
        self.heading, self._base = base.heading, base
        self._columns = {name: read_column(name, each, Habits()) for name, each in cells.items()}

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._base.names(), *self._columns]))

    def lines(self) -> Sequence[int]:
        return self._base.lines()

    def column(self, name: str) -> Column:
        return self._columns.get(name) or self._base.column(name)

    def cell(self, name: str, row: int) -> str:
        return super().cell(name, row) if name in self._columns else self._base.cell(name, row)
