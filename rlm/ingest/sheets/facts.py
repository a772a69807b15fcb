"""What a workbook says of its cells beyond their values: number formats, formulas and hidden rows."""

import re
from functools import cache
from zipfile import ZipFile

from lxml import etree

from rlm.ingest.grid.rows import Position
from rlm.ingest.sheets.number_formats import Format

_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)")
_RANGE = re.compile(rf"{_REFERENCE.pattern}:\$?\1\$?(\d+)")
_AGGREGATE = re.compile(r"\b(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|MEDIAN|MAX|MIN|COUNTA?|STDEV[.SP]*)\(")
_CONDITIONAL_SUMMARY = re.compile(r"(?:(?:SUM|AVERAGE|COUNT|MAX|MIN)IFS?|SUMPRODUCT)\([^!]*\)")
_TOTAL_OF_NAMED_TABLE = re.compile(r"SUBTOTAL\(\d+,\w*\[[^@\]]+\]\)")


class SheetFacts:
    """`texts` replace cells' values: a formula with no saved result, or text with superscripts or strikes."""

    def __init__(self) -> None:
        self.formats: dict[Position, Format] = {}
        self.formulas: set[Position] = set()
        self.texts: dict[Position, str] = {}
        self.summary_rows: set[int] = set()
        self.hidden_rows: set[int] = set()
        self._rows_that_sum: set[int] = set()

    def note_summary(self, position: Position, formula: str) -> None:
        """Marks the row as a summary if the formula aggregates other rows. Call it from the top row down."""
        row, column = position
        cells = [(int(number) - 1, column_index(letters)) for letters, number in _REFERENCE.findall(formula)]
        # A running balance draws on its own row too, and is data.
        is_own_column = bool(cells) and all(other[1] == column and other[0] != row for other in cells)
        if is_own_column and _is_summary(formula):
            self._rows_that_sum.add(row)
            self.summary_rows.add(row)
        elif is_own_column and row - 1 in self.summary_rows:
            if all(other in self._rows_that_sum for other, _ in cells):  # such as the tax on a subtotal
                self.summary_rows.add(row)
        elif _TOTAL_OF_NAMED_TABLE.fullmatch(formula) or _sums_part_of_column(position, formula):
            self.summary_rows.add(row)


def _is_summary(formula: str) -> bool:
    """True for B4+B7, SUM(B2:B4)*1.2 or IFERROR(AVERAGE(B2:B4), 0). MAX(B2:B4)+1 is a new value, so false."""
    shape = _REFERENCE.sub("#", formula).replace(" ", "")
    if "!" in shape or (re.search(r"[-+*]\d", shape) and "SUM(#:#)" not in shape):
        return False
    return bool(_AGGREGATE.search(shape) or re.fullmatch(r"\+?#(?:[-+]#)+", shape))


def _sums_part_of_column(position: Position, formula: str) -> bool:
    """Whether it is a conditional total of its own column, such as SUMIF(A2:A9, "North", B2:B9) in B11."""
    row, column = position
    if not _CONDITIONAL_SUMMARY.fullmatch(formula):
        return False
    return any(
        column_index(letters) == column and not int(first) <= row + 1 <= int(last)
        for letters, first, last in _RANGE.findall(formula)
    )


@cache
def column_index(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def xml_part(archive: ZipFile, name: str) -> etree._Element:
    """The parsed part, or an empty element if the archive lacks it."""
    if name not in archive.namelist():
        return etree.Element("absent")
    return etree.fromstring(archive.read(name), etree.XMLParser(resolve_entities=False, huge_tree=True))
