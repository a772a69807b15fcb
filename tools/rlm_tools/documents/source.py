"""One loaded file: its text and where each line came from."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rlm_tools.documents.shared import SharedBytes

# How the text is laid out. HTML, PDF, DOCX and sheets become "markdown": `#` headings and pipe tables.
SourceKind = Literal["text", "markdown", "csv", "json", "jsonl"]


class LineOrigin(NamedTuple):
    """Where the text's lines come from, starting at line `first` and until the next origin.

    `line` and `row` are those of line `first` in the file, and rise by `step` with each line.
    """

    first: int
    line: int | None = None
    page: int | None = None
    sheet: str | None = None
    row: int | None = None
    step: int = 1


class Place(NamedTuple):
    """A line as a citation names it."""

    source: str
    line: int
    page: int | None = None
    sheet: str | None = None
    row: int | None = None


class TableHints(NamedTuple):
    """Facts about a file's tables that their text does not show. Lines count from 1 in the text.

    `numbers` are figures, such as "1.234", that the file stores as numbers: their point is a decimal point.
    """

    numbers: frozenset[str] = frozenset()
    total_lines: frozenset[int] = frozenset()
    hidden_lines: frozenset[int] = frozenset()


class TypedTable(NamedTuple):
    """A table of a database, as an Arrow table. In the text, its rows follow `header_line`, one a line.

    `keys` are its foreign keys: a column, the table that it refers to, and the column there.
    """

    name: str
    header_line: int
    rows: Any
    keys: tuple[tuple[str, str, str], ...] = ()


@dataclass(frozen=True)
class Source:
    """`data` is UTF-8 with "\\n" line ends and no BOM. One emoji would make a `str` four times larger."""

    name: str
    data: bytes | SharedBytes
    kind: SourceKind = "text"
    origins: tuple[LineOrigin, ...] = ()
    # What could make anything that is read from this text wrong.
    warnings: tuple[str, ...] = ()
    stated: TableHints = TableHints()  # noqa: RUF009
    tables: tuple[TypedTable, ...] = ()

    def place(self, line: int) -> Place:
        """Where line `line` of this text, counted from 1, stands in the file."""
        at = bisect_right(self.origins, line, key=lambda origin: origin.first)
        if not at:
            return Place(self.name, line)
        origin = self.origins[at - 1]
        offset = (line - origin.first) * origin.step
        own_line = line if origin.line is None else origin.line + offset
        row = None if origin.row is None else origin.row + offset
        return Place(self.name, own_line, origin.page, origin.sheet, row)
