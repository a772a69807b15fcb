"""Tells the records of delimited text and pipe tables from the headings and notes among them."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise

from rlm_tools.tables.headers.kinds import cell_kind
from rlm_tools.tables.names import unique_names
from rlm_tools.tables.readers.cells import ReadPass, Record
from rlm_tools.tables.readers.figure_rows import TOTAL_WORDS
from rlm_tools.tables.vectors import Coded
from rlm_tools.values.deferred import deferred_pattern

NumberedRow = tuple[int, list[str]]

# In a syntax that both `re` and RE2 read.
SUSPECT_LABEL = rf"(?i)(?:^|[ -])(?:{TOTAL_WORDS})(?:$|[ :])"
_SUSPECT_LABEL = deferred_pattern(SUSPECT_LABEL)
REMARKS = "lines hold only a note or a heading, and are not counted as rows"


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
    if _is_sentence(label) and not (above and _is_sentence(above[0])):
        return True
    return bool(above) and cell_kind(above[0].strip()) != "text"


def _is_sentence(text: str) -> bool:
    """The full stop of "Smith and Sons Inc." follows a capital."""
    words = text.split()
    return len(words) > 2 and words[-1].endswith(".") and words[-1].islower()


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
