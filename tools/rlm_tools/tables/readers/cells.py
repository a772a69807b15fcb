"""What a reader hands over: the cells of a table as written, and what it met on the way."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Protocol
from unicodedata import normalize

from rlm_tools.logs.entries import tidy
from rlm_tools.tables.column_types.inference import read_column
from rlm_tools.tables.columns import Column, ColumnFormat
from rlm_tools.tables.vectors import Coded

MAX_COLUMNS = 2000
_BATCH_ROWS = 2000

Record = tuple[int, Mapping[str, str | None]]


def ignore_progress(line: int) -> None:
    """The default progress callback."""


@dataclass
class ReadPass:
    """What one pass over a table collects. `suspects` are the lines that look like totals."""

    progress: Callable[[int], None] = ignore_progress
    notes: list[str] = field(default_factory=list)
    flagged: dict[str, tuple[int, int]] = field(default_factory=dict)
    suspects: list[int] = field(default_factory=list)

    def flag(self, what: str, line: int) -> None:
        """Count one more of something, for a note such as "some lines are not JSON: line 7 and 2 more"."""
        count, first = self.flagged.get(what, (0, line))
        self.flagged[what] = count + 1, first


class Cells(Protocol):
    names: list[str]
    lines: Sequence[int]

    def column(self, name: str) -> Coded[str]: ...

    def cell(self, name: str, row: int) -> str: ...

    def typed(self, name: str, cells: Coded[str], form: ColumnFormat) -> Column: ...


class PackedCells:
    """Each column of a batch of rows is one run of bytes, so that all take about the memory of the file."""

    def __init__(self, names: Iterable[str], records: Iterable[Record], reading: ReadPass) -> None:
        known = dict.fromkeys(names)
        lines = array("i")
        self._batches: list[dict[str, bytes]] = []
        records = iter(records)
        while batch := list(islice(records, _BATCH_ROWS)):
            numbers, rows = zip(*batch, strict=True)
            lines.extend(numbers)
            reading.progress(numbers[-1])
            present = dict.fromkeys(chain.from_iterable(rows))
            new = [name for name in present if name not in known]
            # One column over the limit is kept, so that the store can tell that some are left out.
            known |= dict.fromkeys(new[: max(0, MAX_COLUMNS + 1 - len(known))])
            kept = (name for name in present if name in known)
            self._batches.append({name: _pack([row.get(name) or "" for row in rows]) for name in kept})
        self.names = list(known)
        self.lines: Sequence[int] = lines

    def column(self, name: str) -> Coded[str]:
        coded = Coded.of(chain.from_iterable(self._unpack(name, at) for at in range(len(self._batches))))
        together = "".join(coded.entries)
        is_tidy = together.isascii() and together.isprintable()  # which spares two calls a cell
        return Coded(list(map(str.strip if is_tidy else _as_seen, coded.entries)), coded.codes)

    def cell(self, name: str, row: int) -> str:
        return _as_seen(self._unpack(name, row // _BATCH_ROWS)[row % _BATCH_ROWS])

    def typed(self, name: str, cells: Coded[str], form: ColumnFormat) -> Column:
        return read_column(name, cells, form)

    def _unpack(self, name: str, at: int) -> list[str]:
        if name in self._batches[at]:
            return self._batches[at][name].decode(errors="replace").split("\0")
        return [""] * min(_BATCH_ROWS, len(self.lines) - at * _BATCH_ROWS)


def _as_seen(cell: str) -> str:
    """A cell as a reader sees it. JSON's escapes can hide combining accents, so it is normalized here."""
    return normalize("NFC", tidy(cell).strip())


def _pack(cells: list[str]) -> bytes:
    text = "\0".join(cells)
    if text.count("\0") >= len(cells):
        text = "\0".join(cell.replace("\0", "") for cell in cells)
    return text.encode(errors="replace")
