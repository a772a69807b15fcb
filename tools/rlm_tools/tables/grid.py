"""What delimited text and pipe tables share: telling headers, totals and notes from data."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from math import isclose

from rlm_tools.dates import read_dates
from rlm_tools.deferred import deferred_pattern
from rlm_tools.numbers import read_number
from rlm_tools.tables.cells import Record
from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.names import column_names as column_names
from rlm_tools.tables.store import Reading

Cells = tuple[int, list[str]]

_TOTAL = deferred_pattern(r"(?i)\W*(?:(?:grand |sub-?|overall )?totals?|sum|summe|gesamt)\W*")
_MENTIONS_TOTAL = deferred_pattern(r"(?i)\b(?:sub)?totals?\b|^\W*(?:sum|summe|gesamt|average|mean)\W*$")
_ROWS_IN_A_SUM = 500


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


def numbers_columns(row: Sequence[str]) -> bool:
    """Whether a label is followed by a run of years, or by 0 or 1 and so on upward, as ages or weeks are."""
    if len(row) < 4 or not all(re.fullmatch(r"\d{1,4} *", cell) for cell in row[1:]):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(row[1:])}
    if _kind(row[1].strip()) == "year":
        return steps in ({1}, {-1})
    return steps == {1} and int(row[1]) in (0, 1) and len(row) > 4


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    is_words = all(_kind(cell.strip()) == "text" for cell in row)
    return is_words or numbers_columns(row) or heads_figures(row, below)


def data_rows(rows: Iterable[Cells], names: Sequence[str], reading: Reading) -> Iterator[Record]:
    """The rows that are data. Empty rows and repeats of the header go; the rest is noted.

    A heading inside the table becomes the `section` of the rows below it.
    """
    width, header = len(names), [name.casefold() for name in names]
    above: deque[list[str]] = deque(maxlen=_ROWS_IN_A_SUM)
    remarks: list[int] = []
    overfull = []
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
        elif width > 1 and not any(cells[1:]) and _is_remark(label, cells, above, line - 1 in remarks[-1:]):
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


def _is_remark(label: str, cells: Sequence[str], above: Sequence[list[str]], follows_one: bool) -> bool:
    """Whether a row with only its first cell filled is no record whose other values are missing."""
    if _kind(label) != "text":
        return False
    if len(cells) == 1 or label.startswith(("#", "*")) or label.endswith(":") or ": " in label:
        return True
    if follows_one and len(label.split()) > 3:
        return True
    return bool(above) and _kind(above[-1][0].strip()) != "text"


def _is_total(label: str, cells: Sequence[str], above: Sequence[list[str]]) -> bool:
    """A bare "Total" beside figures is one. "Total assets" or "Total Recall" is one only if it adds up."""
    filled = {at: cell.strip() for at, cell in enumerate(cells) if not is_missing(cell.strip())}
    figures = {at: found.value for at, cell in filled.items() if (found := read_number(cell))}
    if _TOTAL.fullmatch(label) and len(filled) - len(figures) == 1:
        return bool(above)
    if label.casefold().strip(":") in ("average", "mean"):
        return any(_is_mean(value, at, above) for at, value in figures.items())
    # A spreadsheet's subtotal repeats the name of its group, which may have one row.
    group = label.casefold().removesuffix("total").strip()
    least = 1 if above and group and group in map(str.casefold, above[-1]) else 2
    return any(value and _adds_up(value, at, above, least) for at, value in figures.items())


def _figures_at(at: int, rows: Iterable[list[str]]) -> Iterator[float]:
    return (found.value for cells in rows if at < len(cells) and (found := read_number(cells[at].strip())))


def _is_mean(mean: float, at: int, above: Sequence[list[str]]) -> bool:
    figures = list(_figures_at(at, above))
    return len(figures) > 2 and isclose(sum(figures) / len(figures), mean, rel_tol=0.005)


def _adds_up(total: float, at: int, above: Sequence[list[str]], least: int) -> bool:
    sums = accumulate(filter(None, _figures_at(at, reversed(above))))
    return any(isclose(running, total) for running in islice(sums, least - 1, None))
