"""What delimited text and pipe tables share: telling headers and notes from data."""

import re
from array import array
from collections import Counter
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


def are_words(row: Sequence[str]) -> bool:
    return all(_kind(cell.strip()) == "text" for cell in row)


def further_header_rows(rows: Sequence[Sequence[str]]) -> int:
    """How many of the first rows under a header hold units or the like: words above figures, and no label."""
    count = next((at for at, row in enumerate(rows) if any(map(read_number, row))), 0)
    above, below = rows[:count], rows[count:]
    if not 0 < count <= _MOST_HEADER_ROWS or len(below) < 2 or not are_words([row[0] for row in above]):
        return 0
    # Where records begin with a name, a row that has one is a record too.
    if are_words(below[0][:1]) and any(re.match(r"\w", row[0]) for row in above):
        return 0
    # Several rows are a header only above a series in time, and if each has a label of its own.
    is_series = _kind(below[0][0].strip()) in ("date", "year")
    if count > 1 and not (is_series and len({row[0].strip() for row in above} - {""}) == count):
        return 0
    # The first column does not tell: ranks may run Gold, Silver, Bronze, 4.
    start = int(len(above[0]) > 1)
    return count if heads_figures(above[0][start:], [row[start:] for row in below]) else 0


def stacked_names(header: Sequence[str], below: Sequence[Sequence[str]]) -> list[str] | None:
    """The names of a header of two rows. None if it has one row.

    Where merged cells were filled in, a name that spans both rows stands twice, and one that spans columns
    has a new name under each.
    """
    if len(below) < 2 or len(below[0]) < len(header):
        return None
    pairs = [(upper.strip(), lower.strip()) for upper, lower in zip(header, below[0], strict=False)]
    if names := _under_caption(pairs, below[1:]) or _under_gapped_groups(pairs, below[1:]):
        return [" ".join(pairs[0]).strip(), *names]
    spanning = [at for at, (upper, lower) in enumerate(pairs) if upper == lower != ""]
    groups = Counter(upper for upper, lower in pairs if lower not in ("", upper))
    if not spanning or not groups or min(groups.values()) < 2:
        return None
    # A mark such as the "vs" between two teams comes again in the further rows.
    if any(row[at].strip() == pairs[at][0] for row in below[1:] for at in spanning if at < len(row)):
        return None
    return [upper if upper == lower else f"{upper} {lower}" for upper, lower in pairs]


def under_groups(names: Sequence[str], above: Sequence[str]) -> list[str]:
    """Each name after the group above it, which a merged cell leaves in its first column."""
    groups: Iterator[str] = accumulate(above, lambda earlier, cell: cell.strip() or earlier)
    return [f"{group} {name}" for group, name in zip(groups, names, strict=False)]


def _under_caption(pairs: Sequence[tuple[str, str]], below: Sequence[Sequence[str]]) -> list[str]:
    """The lower row's names, but for the corner, if the upper has only one, such as "Year ended 31 May"."""
    (corner, label), uppers = pairs[0], {upper for upper, _ in pairs[1:]}
    lowers = [lower for _, lower in pairs[1:]]
    if not len(uppers - {""}) < 2 <= len(set(lowers)) == len(lowers):
        return []
    if not label and all(_kind(lower[:4]) == "year" and not lower[4:5].strip() for lower in lowers):
        return lowers
    is_caption = "" in uppers and (corner or any(uppers))
    # Under a header that has names, a label begins a record. So does a number, under any.
    is_record = (label and corner and any(uppers)) or _kind(label) != "text"
    return lowers if is_caption and not is_record and _name_figures(lowers, below) else []


def _under_gapped_groups(pairs: Sequence[tuple[str, str]], below: Sequence[Sequence[str]]) -> list[str]:
    """The names, but for the empty corner, if each group stands once, over the first of its columns."""
    uppers, lowers = [upper for upper, _ in pairs[1:]], [lower for _, lower in pairs[1:]]
    if any(pairs[0]) or all(uppers) or len(set(uppers)) < 3 or not _name_figures(lowers, below):
        return []
    names = under_groups(lowers, uppers)
    # A group that stands over the middle of its columns would give its name to the next one's.
    is_centred = not uppers[0] and not all(uppers[1:])
    return [] if is_centred or len(set(names)) < len(names) else names


def _name_figures(names: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """One word above figures may be a record's, such as "free" among prices. So it takes two."""
    if any(_kind(name) == "number" or is_missing(name) for name in names):
        return False
    columns = ([row[at : at + 1] for row in below] for at in range(1, len(names) + 1))
    return sum(heads_figures([name], column) for name, column in zip(names, columns, strict=True)) > 1


def with_caption(title: str, header: Sequence[str], names: Sequence[str]) -> str:
    """What a header's upper row says of all columns, such as their unit, goes to the table's title."""
    cells, kept = dict.fromkeys(cell.strip() for cell in header), "\n".join(names)
    return " ".join([title, *(cell for cell in cells if cell not in kept)]).strip()


def units_note(rows: Sequence[Sequence[str]]) -> str:
    if len(rows) > 1:
        return f"the {len(rows)} rows under the header describe the columns, and are not counted as data"
    return f"the row under the header holds units, not data: {' | '.join(rows[0])}"


def numbers_columns(row: Sequence[str]) -> bool:
    """Whether a label is followed by a run of years, or by 0 or 1 and so on upward, as ages or weeks are."""
    if len(row) < 4 or not all(re.fullmatch(r"\d{1,4} *", cell) for cell in row[1:]):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(row[1:])}
    if _kind(row[1].strip()) == "year":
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
    if _kind(label) != "text":
        return False
    if len(cells) == 1 or label.startswith(("#", "*")) or label.endswith(":") or ": " in label:
        return True
    if follows_one and len(label.split()) > 3:
        return True
    return bool(above) and _kind(above[0].strip()) != "text"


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
    if not is_inner and (len(set(labels)) < groups or any(_kind(label) == "number" for label in labels[:50])):
        return None
    codes: Iterator[int] = accumulate(cells.codes, lambda earlier, code: earlier if code in blanks else code)
    return Coded(cells.entries, array("i", codes))
