"""What delimited text and pipe tables share: telling headers and notes from data."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise

from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.names import unique_names
from rlm_tools.tables.readers.cells import ReadPass, Record
from rlm_tools.tables.readers.figure_rows import TOTAL_WORDS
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
    if read_number(cell):
        return "number"
    return "date" if read_dates([cell])[0] else "text"


def heads_figures(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether some cell differs in kind from a column of figures below it, as a word or a year does."""
    for at, cell in enumerate(row):
        column = [other[at].strip() for other in below if at < len(other)]
        kinds = {cell_kind(other) for other in column if not is_missing(other)}
        kind = "number" if is_missing(cell.strip()) else cell_kind(cell.strip())
        if kinds and kind != "number" and kinds.isdisjoint(("text", kind)):
            return True
    return False


def are_words(row: Sequence[str]) -> bool:
    return all(cell_kind(cell.strip()) == "text" for cell in row)


def further_header_rows(rows: Sequence[Sequence[str]]) -> int:
    """How many of the first rows under a header hold units or the like, and are not records."""
    count = _first_row_with_figures(rows)
    below = rows[count:]
    if len(below) < 2:
        return 0
    is_series = cell_kind(below[0][0].strip()) in ("date", "year")
    # A row with only a label is a heading of the records, unless those are a time series.
    while count > 1 and not is_series and not any(rows[count - 1][1:]):
        count -= 1
    if not 0 < count <= _MOST_HEADER_ROWS:
        return 0
    if not _are_header_labels([row[0] for row in rows[:count]], below[0][0], is_series):
        return 0
    # The first column is no evidence: ranks may run Gold, Silver, Bronze, 4.
    start = 1 if len(rows[0]) > 1 else 0
    return count if heads_figures(rows[0][start:], [row[start:] for row in below]) else 0


def _first_row_with_figures(rows: Sequence[Sequence[str]]) -> int:
    """Its position, or 0 if there is none."""
    for at, row in enumerate(rows):
        if any(cell_kind(cell.strip()) in ("number", "year") for cell in row):
            return at
    return 0


def _are_header_labels(labels: Sequence[str], record_label: str, is_series: bool) -> bool:
    """Whether rows that begin with `labels` can belong to the header, given how the first record begins."""
    if not are_words(labels):
        return False
    # Where records begin with a name, a row that has one is a record too.
    if are_words([record_label]) and any(re.match(r"\w", label) for label in labels):
        return False
    # Several rows are a header only above a time series, and if each has a label of its own.
    return len(labels) == 1 or (is_series and len(set(map(str.strip, labels)) - {""}) == len(labels))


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
    section, remark_line, has_groups = "", -1, False
    for (line, cells), (_, below) in pairwise(chain(rows, [(0, [])])):
        label = next(filter(str.strip, cells), "").strip()
        if not label or (label.casefold() in header[:2] and unique_names(cells[:width]) == list(names)):
            continue
        if len(cells) > width and any(map(str.strip, cells[width:])):
            problem = f"rows have more than the header's {width} cells, so their values may be shifted"
            reading.flag(problem, line)
        is_lone = width > 1 and not any(cells[1:])
        # Unless the table begins with such a heading, a lone label may be a record.
        is_heading = is_lone and (has_groups or not above) and _heads_group(names, below)
        has_groups |= is_heading
        if is_heading or (is_lone and _is_remark(label, cells, above, remark_line == line - 1)):
            reading.flag(REMARKS, line)
            remark_line = line
            section = "" if label.startswith(("#", "*")) else label.removesuffix(":")
            continue
        record = dict(zip(names, cells, strict=False))
        if section:
            record.setdefault("section", section)
        names_total = _SUSPECT_LABEL.search(label)
        if names_total or not cells[0].strip():
            reading.suspects.append(line)
        if names_total and section and _is_total_of(section, label):
            section = ""
        above = cells
        yield line, record


def _is_total_of(section: str, label: str) -> bool:
    return section.casefold() in label.casefold() or len(label.split()) == 1


def _heads_group(names: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the first column has no name, and the row `below` a lone label leaves it empty."""
    return names[0] == "Column 1" and sum(map(bool, below)) > 1 and not below[0].strip()


def _is_remark(label: str, cells: Sequence[str], above: Sequence[str], follows_one: bool) -> bool:
    """Whether a row with only its first cell filled is a note or a heading, rather than a sparse record."""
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
    labels = list(filter(None, cells))
    if not is_inner and (len(set(labels)) < groups or "number" in map(cell_kind, labels[:50])):
        return None
    codes: Iterator[int] = accumulate(cells.codes, lambda earlier, code: earlier if code in blanks else code)
    return Coded(cells.entries, array("i", codes))
