"""What delimited text and pipe tables share: telling headers and notes from data."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.names import column_names
from rlm_tools.tables.readers.cells import ReadPass, Record
from rlm_tools.tables.readers.totals import TOTAL_WORDS
from rlm_tools.tables.vectors import Coded
from rlm_tools.values.cell_dates import read_dates
from rlm_tools.values.cell_numbers import read_number
from rlm_tools.values.deferred import deferred_pattern

NumberedRow = tuple[int, list[str]]

# In a syntax that both `re` and RE2 read.
SUSPECT_LABEL = rf"(?i)(?:^|[ -])(?:{TOTAL_WORDS})(?:$|[ :])"
_SUSPECT_LABEL = deferred_pattern(SUSPECT_LABEL)
_MOST_HEADER_ROWS = 10
REMARKS = "lines hold only a note or a heading, and are not counted as rows"


def cell_kind(cell: str) -> str:
    if re.fullmatch(r"(19|20)\d\d", cell):
        return "year"
    if re.fullmatch(r"\D+000s?\D*|000s", cell):  # the unit of a report, as in $000
        return "text"
    return "number" if read_number(cell) else "date" if read_dates([cell])[0] else "text"


def heads_figures(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether some cell differs in kind from a column of figures below it, as a word or a year does."""
    for at, cell in enumerate(row):
        kinds = {
            cell_kind(other) for each in below if at < len(each) and not is_missing(other := each[at].strip())
        }
        kind = "number" if is_missing(cell.strip()) else cell_kind(cell.strip())
        if kinds and kind != "number" and kinds.isdisjoint(("text", kind)):
            return True
    return False


def are_words(row: Sequence[str]) -> bool:
    return all(cell_kind(cell.strip()) == "text" for cell in row)


def further_header_rows(rows: Sequence[Sequence[str]]) -> int:
    """How many of the first rows under a header hold units or the like: words above figures, and no label."""
    kinds = ({cell_kind(cell.strip()) for cell in row} for row in rows)
    count = next((at for at, own in enumerate(kinds) if own & {"number", "year"}), 0)
    below = rows[count:]
    # A row with only a label heads the records, unless those are a series in time.
    is_series = bool(below) and cell_kind(below[0][0].strip()) in ("date", "year")
    while count > 1 and not is_series and not any(rows[count - 1][1:]):
        count -= 1
    above = rows[:count]
    if not 0 < count <= _MOST_HEADER_ROWS or len(below) < 2 or not are_words([row[0] for row in above]):
        return 0
    # Where records begin with a name, a row that has one is a record too.
    if are_words(below[0][:1]) and any(re.match(r"\w", row[0]) for row in above):
        return 0
    # Several rows are a header only above a series in time, and if each has a label of its own.
    if count > 1 and not (is_series and len({row[0].strip() for row in above} - {""}) == count):
        return 0
    # The first column does not tell: ranks may run Gold, Silver, Bronze, 4.
    start = int(len(above[0]) > 1)
    return count if heads_figures(above[0][start:], [row[start:] for row in below]) else 0


def units_note(rows: Sequence[Sequence[str]]) -> str:
    if len(rows) > 1:
        return f"the {len(rows)} rows under the header describe the columns, and are not counted as data"
    return f"the row under the header holds units, not data: {' | '.join(rows[0])}"


def numbers_columns(row: Sequence[str]) -> bool:
    """Whether a label is followed by a run of years, or by 0 or 1 and so on upward, as ages or weeks are."""
    if len(row) < 4 or not all(re.fullmatch(r"\d{1,4} *", cell) for cell in row[1:]):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(row[1:])}
    if cell_kind(row[1].strip()) == "year":
        return steps in ({1}, {-1})
    return steps == {1} and int(row[1]) in (0, 1) and len(row) > 4


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    return are_words(row) or numbers_columns(row) or heads_figures(row, below)


def data_rows(rows: Iterable[NumberedRow], names: Sequence[str], reading: ReadPass) -> Iterator[Record]:
    """The rows that are records. Empty rows and repeats of the header go; the rest is noted.

    A heading inside the table becomes the `section` of the rows below it, as far as their total.
    """
    width, header = len(names), [name.casefold() for name in names]
    above: list[str] = []
    section, remark_line = "", -1
    for line, cells in rows:
        label = next(filter(str.strip, cells), "").strip()
        if not label or (label.casefold() in header[:2] and column_names(cells[:width]) == list(names)):
            continue
        if len(cells) > width and any(map(str.strip, cells[width:])):
            reading.flag(
                f"rows have more than the header's {width} cells, so their values may be shifted", line
            )
        if width > 1 and not any(cells[1:]) and _is_remark(label, cells, above, remark_line == line - 1):
            reading.flag(REMARKS, remark_line := line)
            section = "" if label.startswith(("#", "*")) else label.removesuffix(":")
            continue
        record = dict(zip(names, cells, strict=False))
        if section:
            record.setdefault("section", section)
        names_total = _SUSPECT_LABEL.search(label)
        if names_total or not cells[0].strip():
            reading.suspects.append(line)
        if names_total and section and (section.casefold() in label.casefold() or len(label.split()) == 1):
            section = ""
        above = cells
        yield line, record


def _is_remark(label: str, cells: Sequence[str], above: Sequence[str], follows_one: bool) -> bool:
    """Whether a row with only its first cell filled is no record whose other values are missing."""
    if cell_kind(label) != "text":
        return False
    if len(cells) == 1 or label.startswith(("#", "*")) or label.endswith(":") or ": " in label:
        return True
    if follows_one and len(label.split()) > 3:
        return True
    return bool(above) and cell_kind(above[0].strip()) != "text"


def with_labels_filled(cells: Coded[str], totals: int, is_inner: bool) -> Coded[str] | None:
    """A column in which each label stands once, over the blanks of its group, with those blanks filled.

    A few values that are merely missing look the same, so most groups must have several rows or a total.
    """
    blanks = {at for at, text in enumerate(cells.entries) if not text}
    is_blank = bytes(map(blanks.__contains__, cells.codes))
    groups, long_groups = is_blank.count(0), is_blank.count(b"\0\1")
    if long_groups < (1 if totals or is_inner else 2) or max(long_groups * 2, totals) < groups:
        return None
    labels = [cell for cell in cells if cell]
    if not is_inner and (
        len(set(labels)) < groups or any(cell_kind(label) == "number" for label in labels[:50])
    ):
        return None
    codes: Iterator[int] = accumulate(cells.codes, lambda earlier, code: earlier if code in blanks else code)
    return Coded(cells.entries, array("i", codes))
