"""What every table offers, wherever its columns are kept."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain
from typing import NamedTuple

from rlm_tools.tables.cited import Cited
from rlm_tools.tables.column_types.inference import read_column
from rlm_tools.tables.column_types.joining import filled_with, join_columns
from rlm_tools.tables.columns import Column, ColumnFormat, Note
from rlm_tools.tables.names import loose, spelling_of
from rlm_tools.tables.vectors import Coded, Mapped, even_sample, int_array


@dataclass
class TableInfo:
    """What is known of a table before any row is read. `size` is in bytes.

    `keys` are those that a database declares: a column, the table that it refers to, and the column there.
    `paths` are those of the columns that were nested in a JSON record, such as buyer.city for city.
    """

    name: str
    title: str = ""
    source: str = ""
    line_num: int = 0
    size: int = 0
    is_log: bool = False
    is_joined: bool = False
    keys: tuple[tuple[str, str, str], ...] = ()
    paths: dict[str, str] = field(default_factory=dict)
    # Whether its rows are listed in another table's records, whose fields they repeat.
    is_nested: bool = False
    other_names: tuple[str, ...] = ()
    sheet: str = ""
    heading: str = ""
    # Whether it only gathers what stands in other places, and so is never the default table.
    is_asked_by_name: bool = False


class RowGroups(NamedTuple):
    """Group `n` is row `n` of `columns`, and has `counts[n]` rows in `members`, from `starts[n]` on."""

    columns: Mapping[str, Column]
    members: Sequence[int]
    starts: Sequence[int]
    counts: Sequence[int]


class Store(ABC):
    info: TableInfo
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

    def notes(self) -> list[Note]:
        """What was set aside in reading the rows."""
        return []

    def totals(self) -> "Store | None":
        return None

    def has_unlisted(self, name: str) -> bool:
        """Whether `column` can make one that `names` does not list, such as a rare field of a log."""
        return False

    def row_groups(self, keys: Sequence[str], summed: Sequence[str]) -> RowGroups | None:
        """For a large table: a row for each combination of `keys`, with sums. None if that gains nothing."""
        from rlm_tools.tables.bulk.row_groups import group_rows  # numpy is slow to import.

        return group_rows(self, keys, summed)

    def before_copying(self) -> None:  # noqa: B027
        """Called before the rows are copied for SQL, which a sandbox does not count as a cell's own work."""

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        return Coded(self.lines(), rows)

    def find(self, name: str) -> str:
        """The column that `name` means, whatever its case and punctuation."""
        name = str(name)
        if self.is_sampled and name not in self.names():
            self.lines()  # a full pass may meet a column that the sample lacks
        names = self.names()
        if name in names:
            return name
        for spell, wanted in ((str.casefold, name), (loose, name), (loose, name.rpartition(".")[2])):
            if len(alike := [known for known in names if spell(known) == spell(wanted)]) == 1:
                return alike[0]
        if self.has_unlisted(name):
            return name
        close = get_close_matches(name, names, 1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        raise KeyError(f"No column {name!r}. {hint}The columns are: {', '.join(names[:60])}")


class MemoryStore(Store):
    """Columns that are all in memory."""

    def __init__(self, info: TableInfo, columns: Mapping[str, Column], lines: Sequence[int]) -> None:
        self.info, self._columns, self._lines = info, columns, lines

    def names(self) -> list[str]:
        return list(self._columns)

    def lines(self) -> Sequence[int]:
        return self._lines

    def column(self, name: str) -> Column:
        return self._columns[name]


class ResultStore(MemoryStore):
    """Rows that a tool worked out. `behind` has the corpus lines that each rests on.

    `shared` are lines that all rows rest on. `unlisted` columns can be read, but are not among the names.
    """

    def __init__(
        self,
        info: TableInfo,
        columns: Mapping[str, Sequence[object]],
        behind: Sequence[Sequence[int]],
        shared: Sequence[Sequence[int]] = (),
        unlisted: Mapping[str, Sequence[object]] | None = None,
    ) -> None:
        self._behind, self._shared = behind, shared
        self._unlisted = {loose(name): values for name, values in (unlisted or {}).items()}
        typed = {name: Column.of(values) for name, values in columns.items()}
        super().__init__(info, typed, Mapped(self._first_line, range(len(behind))))

    def _first_line(self, row: int) -> int:
        return next(chain(self._behind[row], *self._shared), self.info.line_num)

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        return Cited(Mapped(self._behind.__getitem__, rows), self._shared)

    def has_unlisted(self, name: str) -> bool:
        return loose(name) in self._unlisted

    def column(self, name: str) -> Column:
        return self._columns.get(name) or Column.of(self._unlisted[loose(name)])


class FilteredStore(Store):
    """Some rows of `base`."""

    def __init__(self, base: Store, rows: Sequence[int]) -> None:
        self.info, self._base, self._rows = base.info, base, rows

    def names(self) -> list[str]:
        return self._base.names()

    def lines(self) -> Sequence[int]:
        return Coded(self._base.lines(), self._rows)

    def column(self, name: str) -> Column:
        entries, codes = self._base.column(name).distinct()
        return entries.spread(int_array([Coded(codes, self._rows)]))

    def has_unlisted(self, name: str) -> bool:
        return self._base.has_unlisted(name)

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        return self._base.lines_behind(Coded(self._rows, rows))


class ExtendedStore(Store):
    """The rows of `base`, with further columns."""

    def __init__(self, base: Store, cells: Mapping[str, Sequence[str]]) -> None:
        self.info, self._base = base.info, base
        self._columns = {name: read_column(name, each, ColumnFormat()) for name, each in cells.items()}

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._base.names(), *self._columns]))

    def lines(self) -> Sequence[int]:
        return self._base.lines()

    def column(self, name: str) -> Column:
        return self._columns.get(name) or self._base.column(name)

    def cell(self, name: str, row: int) -> str:
        return super().cell(name, row) if name in self._columns else self._base.cell(name, row)

    def has_unlisted(self, name: str) -> bool:
        return self._base.has_unlisted(name)

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        return self._base.lines_behind(rows)


class Joined(Store):
    """The rows of several tables, one after another, with a column `told_by` that tells them apart.

    That column holds `labels`, if the parts are of one file. `remarks` are warnings about the choice of
    tables, such as a file that was left out. Tables `may_be_unrelated` if only their columns are alike.
    """

    def __init__(
        self, name: str, parts: Sequence[Store], told_by: str = "file", labels: Sequence[str] = ()
    ) -> None:
        infos = [part.info for part in parts]
        size, is_log = sum(each.size for each in infos), all(each.is_log for each in infos)
        title = f"{len(parts)} {'logs' if is_log else 'tables'} read as one"
        self.info = TableInfo(name, title, infos[0].source, infos[0].line_num, size, is_log, True)
        self.info.paths, self.info.is_nested = infos[0].paths, infos[0].is_nested
        self.info.other_names = () if is_log else tuple(f"all_{each.name}" for each in infos[1:])
        self.info.is_asked_by_name = bool(labels)
        self.labels = dict(zip(parts, labels or [each.source for each in infos], strict=True))
        self.parts, self.told_by = parts, told_by
        self.remarks: list[str] = []
        self.may_be_unrelated = False
        self._sampled_parts = even_sample(parts, 20)
        self.is_sampled = len(self._sampled_parts) < len(parts) or any(part.is_sampled for part in parts)
        self._columns: dict[str, Column] = {}
        self._lines: Sequence[int] | None = None

    def names(self) -> list[str]:
        parts = self._sampled_parts if self._lines is None else self.parts
        layouts = dict.fromkeys(tuple(part.names()) for part in parts)
        names: dict[str, None] = {}
        for layout in layouts:
            known = set() if self.info.is_log else set(map(spelling_of, names))
            names |= dict.fromkeys(name for name in layout if spelling_of(name) not in known)
        if self.told_by:
            names[self.told_by] = None
        return list(names)

    def lines(self) -> Sequence[int]:
        if self._lines is None:
            self._lines = int_array([part.lines() for part in self.parts])
        return self._lines

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self.lines()
            column = join_columns(name, [self._piece(part, name, whole=True) for part in self.parts])
            lacking = [part.info.source for part in self.parts if name not in part.names()]
            if name == "level" and self.info.is_log and 0 < len(lacking) < len(self.parts):
                note = Note(f"{len(lacking)} of the logs give no levels, such as {lacking[0]}")
                column = column._replace(notes=(*column.notes, note))
            self._columns[name] = column
        return self._columns[name]

    def sample(self, name: str) -> Column:
        return join_columns(name, [self._piece(part, name, whole=False) for part in self._sampled_parts])

    def _piece(self, part: Store, name: str, whole: bool) -> Column:
        """One part's rows of a column, or a sample of them. They are blank if the part lacks it."""
        if not self.info.is_log:
            name = as_spelled_in(part.names(), name)
        if name in part.names():
            return part.column(name) if whole else part.sample(name)
        may_be_unlisted = whole and self.info.is_log and name != "file"
        if may_be_unlisted and name not in self.names() and part.has_unlisted(name):
            return part.column(name)
        count = len(part.lines() if whole else part.sample(part.names()[0]).cells)
        return filled_with(self.labels[part] if name == self.told_by else "", count)

    def has_unlisted(self, name: str) -> bool:
        return any(part.has_unlisted(name) for part in self.parts)

    def notes(self) -> list[Note]:
        notes = list(map(Note, self.remarks))
        for part in self.parts:
            notes += [note._replace(text=f"{part.info.source}: {note.text}") for note in part.notes()]
        return notes


def as_spelled_in(names: Sequence[str], name: str) -> str:
    if name in names:
        return name
    return next((own for own in names if spelling_of(own) == spelling_of(name)), name)
