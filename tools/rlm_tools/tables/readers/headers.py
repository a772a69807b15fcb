"""Finding the header of a delimited file, whatever stands above it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.names import unique_names
from rlm_tools.tables.readers.cells import MAX_COLUMNS
from rlm_tools.tables.readers.dialects import filled
from rlm_tools.tables.readers.grid import NumberedRow, are_words, cell_kind, heads_figures, is_header
from rlm_tools.tables.readers.levels import whole_header
from rlm_tools.values.cell_numbers import read_number


class Header(NamedTuple):
    """`at` is its position among the rows that were searched. The data begin `height` rows later."""

    names: list[str]
    at: int
    height: int
    title: str
    notes: list[str]


def find_header(rows: Sequence[NumberedRow], width: int, corpus: Corpus, start: int) -> Header:
    """Search `rows`, the first non-empty ones, from position `start` on. Most rows have `width` cells."""
    at = start + _header_at(rows[start:], width)
    line, cells = rows[at]
    above = [row for _, row in rows[:at]]
    below = [row for _, row in rows[at + 1 : at + 20]]
    title = " ".join(" ".join(chain.from_iterable(above)).split())
    notes = []
    if _lacks_corner(cells, below):
        cells = ["", *cells]
        notes.append("the header is one name short: the first column is taken to be the one without a name")
    elif _lacks_last_name(cells, below):
        cells = [*cells, ""]
        notes.append("the header is one name short: the last column has none, unless values are shifted")
    some_below = [row[:MAX_COLUMNS] for row in below]
    whole = whole_header(_with_groups(_trimmed(cells, rows[start:]), above), some_below)
    # A pivot table's first level may be years, which by themselves look like data.
    is_pivot = whole.further > 1 and whole.names[1:] != cells[1:] and "number" not in map(cell_kind, cells)
    if is_pivot or is_header(cells[:MAX_COLUMNS], some_below):
        names, height, title = whole.names, 1 + whole.further, f"{title} {whole.caption}".strip()
        notes += whole.notes
    else:
        names, height = [""] * len(_trimmed(max((cells, *below), key=len), rows[start:])), 0
    if sum(any(map(read_number, row)) for row in above) > 1:
        notes.append(f"the header is line {corpus.place(line).line}: the figures above it are not counted")
    return Header(unique_names(names), at, height, title, notes)


def _trimmed(header: list[str], rows: Sequence[NumberedRow]) -> list[str]:
    """Without the columns at its end that have neither a name nor a value."""
    width = len(header)
    while width > 1 and not header[width - 1].strip():
        if any(filled(row[width - 1 : width]) for _, row in rows):
            break
        width -= 1
    return header[:width]


def _header_at(rows: Sequence[NumberedRow], width: int) -> int:
    """The first row that is full enough. Titles and lines such as "Printed:,today" fill fewer cells."""
    most = min(width, max(filled(cells) for _, cells in rows))
    least_width = width - 1 if width > 3 else width
    for at, (_, cells) in enumerate(rows):
        count = filled(cells) + (not cells[0].strip())  # the corner above row labels may be empty
        if cells[0].startswith("# ") and at + 1 < len(rows) and not any(map(read_number, rows[at + 1][1])):
            continue  # a comment, above a row of names
        below = [row for _, row in rows[at + 1 : at + 20]]
        if _is_caption(cells, width) or _is_above_header(cells, below):
            continue
        if len(cells) >= least_width and count >= max(min(2, most), 0.7 * most):
            return at
        if _lacks_corner(cells, below):
            return at
    return 0


def _is_caption(cells: Sequence[str], width: int) -> bool:
    return (cells[0].startswith("#") and len(cells) != width) or cells[0].rstrip().endswith(":")


def _is_above_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether it holds totals, above a fuller row of names."""
    if len(below) < 2 or filled(cells) >= filled(below[0]) or "number" not in map(cell_kind, cells):
        return False
    return are_words(below[0]) and heads_figures(below[0], below[1:])


def _lacks_corner(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the header lacks its first name, as when R writes row names without a name above them."""
    if len(header) < 2 or len(below) < 2 or any(len(row) != len(header) + 1 for row in below):
        return False
    if not any(row[-1].strip() for row in below) or len({row[0] for row in below}) < len(below):
        return False
    return heads_figures(header, [row[1:] for row in below]) or all(row[0].isdigit() for row in below)


def _lacks_last_name(header: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the header lacks its last name, as in exports of the Windows Event Viewer."""
    is_short = all(len(row) == len(header) + 1 and row[-1].strip() for row in below)
    return len(below) > 1 and is_short and are_words(header)


def _with_groups(names: list[str], above: Sequence[Sequence[str]]) -> list[str]:
    """Prefix repeated names with the groups above them. A merged group's name is in its first column only."""
    for row in reversed(above):
        if len(row) < len(names) or filled(row) < 2 or len(set(filter(None, names))) == filled(names):
            break
        groups: Iterator[str] = accumulate(row, lambda earlier, cell: cell.strip() or earlier)
        names = [f"{group} {name}" for group, name in zip(groups, names, strict=False)]
    return names
