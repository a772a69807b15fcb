"""What delimited text and pipe tables share: telling headers, totals and notes from data."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from math import isclose

from rlm_tools.dates import read_dates
from rlm_tools.deferred import deferred_pattern
from rlm_tools.numbers import read_number
from rlm_tools.tables.cells import Record
from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.store import Reading

Cells = tuple[int, list[str]]

_TOTAL = deferred_pattern(r"(?i)\W*(?:(?:grand |sub-?|overall )?totals?|sum|summe|gesamt)\W*")
_MENTIONS_TOTAL = deferred_pattern(r"(?i)\b(?:sub)?totals?\b|^\W*(?:sum|summe|gesamt)\W*$")
_ROWS_IN_A_SUM = 500


def column_names(header: Sequence[str]) -> list[str]:
    """Names that are neither empty nor repeated."""
    names: dict[str, str] = {}
    for number, cell in enumerate(header, 1):
        name = base = " ".join(cell.split()) or f"Column {number}"
        copy = 1
        while name.casefold() in names:
            copy += 1
            name = f"{base} {copy}"
        names[name.casefold()] = name
    return list(names.values())


def _kind(cell: str) -> str:
    if re.fullmatch(r"(19|20)\d\d", cell):
        return "year"
    return "number" if read_number(cell) else "date" if read_dates([cell])[0] else "text"


def heads_figures(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether some cell differs in kind from a column of figures below it, as a word or a year does."""
    for at, cell in enumerate(row):
        kinds = {
            _kind(other) for each in below if at < len(each) and not is_missing(other := each[at].strip())
        }
        kind = "number" if is_missing(cell.strip()) else _kind(cell.strip())
        if kinds and kind != "number" and kinds.isdisjoint(("text", kind)):
            return True
    return False


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    return all(_kind(cell.strip()) == "text" for cell in row) or heads_figures(row, below)


def data_rows(rows: Iterable[Cells], names: Sequence[str], reading: Reading) -> Iterator[Record]:
    """The rows that are data. Empty rows and repeats of the header go; the rest is noted.

    A heading inside the table becomes the `section` of the rows below it.
    """
    width, header = len(names), [name.casefold() for name in names]
    above: deque[list[str]] = deque(maxlen=_ROWS_IN_A_SUM)
    remarks, overfull = [], []
    section = ""
    for line, cells in rows:
        label = next(filter(str.strip, cells), "").strip()
        if not label or (label.casefold() in header[:2] and column_names(cells[:width]) == list(names)):
            continue
        if len(cells) > width and any(map(str.strip, cells[width:])):
            overfull.append(line)
        record = dict(zip(names, cells, strict=False))
        if section:
            record.setdefault("section", section)
        if _MENTIONS_TOTAL.search(label) and _is_total(label, cells, above):
            reading.totals.append((line, record))
            section = ""
        elif width > 1 and not any(cells[1:]) and _is_remark(label, cells, above):
            remarks.append(line)
            section = "" if label.startswith(("#", "*")) else label.removesuffix(":")
        else:
            above.append(cells)
            yield line, record
    for lines, what in (
        ([line for line, _ in reading.totals], "total rows are not counted as data, but kept in .totals"),
        (remarks, "lines hold only a note or a heading, and are not counted as rows"),
        (overfull, f"rows have more than the header's {width} cells, so their values may be shifted"),
    ):
        if lines:
            reading.notes.append(f"{len(lines)} {what} (the first is line {lines[0]})")


def _is_remark(label: str, cells: Sequence[str], above: Sequence[list[str]]) -> bool:
    """Whether a row with only its first cell filled is no record whose other values are missing."""
    if _kind(label) != "text":
        return False
    if len(cells) == 1 or label.startswith(("#", "*")) or label.endswith(":") or ": " in label:
        return True
    return bool(above) and _kind(above[-1][0].strip()) != "text"


def _is_total(label: str, cells: Sequence[str], above: Sequence[list[str]]) -> bool:
    """A bare "Total" beside figures is one. "Total assets" or "Total Recall" is one only if it adds up."""
    filled = {at: cell.strip() for at, cell in enumerate(cells) if not is_missing(cell.strip())}
    figures = {at: found.value for at, cell in filled.items() if (found := read_number(cell))}
    if _TOTAL.fullmatch(label) and len(filled) - len(figures) == 1:
        return bool(above)
    return any(value and _adds_up(value, at, above) for at, value in figures.items())


def _adds_up(total: float, at: int, above: Sequence[list[str]]) -> bool:
    running, count = 0.0, 0
    for cells in reversed(above):
        if at < len(cells) and (found := read_number(cells[at].strip())) and found.value:
            running, count = running + found.value, count + 1
            if count > 1 and isclose(running, total):
                return True
    return False
