"""The rows and cells of an HTML table, and the text and line of any element."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest.grid.rows import FIRST, GridCell, GridRow, carry
from rlm.ingest.html.visible import HIDDEN_ROW
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import cell_text, one_line
from rlm_tools.documents.source import LineOrigin

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = {
    *HEADINGS,
    *"""address article aside blockquote body br caption center dd details div dl dt fieldset
    figcaption figure footer form header hr li main nav ol option p pre section summary table td th title
    tr ul""".split(),  # noqa: SIM905
}
MAX_COLSPAN = 1000  # As in browsers.
# A merged cell is repeated in each of its rows. The repeats may add this many times the page's size.
MAX_GROWTH, GROWTH_FLOOR_CHARS, CELL_CHARS = 20, 2_000_000, 20

_CELLS = ("td", "th")
# Marks line ends in a cell. It cannot occur in a page, since the parser replaces it.
_BREAK = "\0"


class _Span(NamedTuple):
    """A cell over several rows: the last column and row that it covers, and what it carries down."""

    last: int
    bottom: int
    carried: list[GridCell]


class HtmlTables:
    def __init__(self, page_size: int) -> None:
        self._room = GROWTH_FLOOR_CHARS + MAX_GROWTH * page_size

    def rows(self, table: Element) -> Iterator[GridRow]:
        spans: dict[int, _Span] = {}
        for number, row in enumerate(_own_rows(table)):
            carried = []
            if spans:
                spans = {first: span for first, span in spans.items() if span.bottom >= number}
                carried = [cell for span in spans.values() for cell in span.carried]
                self._spend(CELL_CHARS * len(spans) + sum(len(cell.text) for cell in carried))
            elements = _outermost(row, _CELLS)
            if cells := _own_cells(elements, number, spans):
                yield _row(row, elements, sorted(cells + carried, key=FIRST) if carried else cells)

    def _spend(self, chars: int) -> None:
        self._room -= chars
        if self._room < 0:
            raise Unreadable(f"its merged cells would make it over {MAX_GROWTH} times as large; unmerge them")


def _own_cells(elements: list[Element], row: int, spans: dict[int, _Span]) -> list[GridCell]:
    """The cells that begin in this row. They skip the columns in `spans`, and add their rowspans to it."""
    cells, column = [], 0
    for element in elements:
        while column in spans:
            column = spans[column].last + 1
        last = column + _more_columns(element.get("colspan"))
        if text := _cell_text(element):
            cells.append(GridCell(text, column, last))
        if height := element.get("rowspan"):
            spans[column] = _Span(last, row + integer(height) - 1, carry(cells[-1]) if text else [])
        column = last + 1
    return cells


def _row(row: Element, elements: list[Element], cells: list[GridCell]) -> GridRow:
    section = _section(row)
    is_header = section == "thead" or (len(elements) > 1 and all(each.tag == "th" for each in elements))
    return GridRow(cells, origin(row), is_header or None, section == "tfoot", row.get(HIDDEN_ROW) is not None)


def holds_data(table: Element) -> bool:
    """Whether the table is data. One that wraps tables or headings is page layout, unless it has <th>."""
    if next(table.iterdescendants("table", "pre", *HEADINGS), None) is not None:
        return any(row.find("th") is not None for row in _outermost(table, ("tr",)))
    return any(len(row) > 1 for row in table.iter("tr"))


def _own_rows(table: Element) -> list[Element]:
    return sorted(_outermost(table, ("tr",)), key=lambda row: _section(row) == "tfoot")


def _section(row: Element) -> object:
    parent = row.getparent()
    return None if parent is None else parent.tag


def _outermost(parent: Element, tags: tuple[str, ...]) -> list[Element]:
    """The descendants with these tags, through wrappers such as <tbody> and <form> but not inner tables."""
    children = list(parent)
    if all([child.tag in tags for child in children]):  # noqa: C419 (A list is quicker, and this is the hot spot.)
        return children
    found, waiting = [], children[::-1]
    while waiting:
        child = waiting.pop()
        if child.tag in tags:
            found.append(child)
        elif child.tag not in ("table", "tr"):
            waiting += reversed(child)
    return found


def _cell_text(cell: Element) -> str:
    # Most cells hold one text, in a wrapper or two.
    while len(cell) == 1 and not cell.text and not (inner := cell[0]).tail:
        cell = inner
    if not len(cell):
        return one_line(text) if (text := cell.text) else ""
    return cell_text(element_text(cell, _BREAK).replace("\n", " ").replace(_BREAK, "\n"))


def element_text(element: Element, line_end: str = "\n") -> str:
    """The element's text. In a cell, digits of different CSS classes are kept apart: one may be a badge."""
    pieces = [""]
    classes: set[str] = set()  # The classes that began or ended since the last text.
    for event, inner in etree.iterwalk(element, events=("start", "end")):
        if inner is element:
            text = inner.text if event == "start" else None
        else:
            text = inner.text if event == "start" else inner.tail
            if _ends_line(inner, event):
                pieces.append(line_end)
            if line_end == _BREAK and (name := inner.get("class")):
                classes ^= {name}
        if text:
            if classes and text[0].isdigit() and pieces[-1][-1:].isdigit():
                pieces.append(line_end)
            pieces.append(text)
            classes.clear()
    return "".join(pieces)


def _ends_line(element: Element, event: str) -> bool:
    if element.tag == "br":
        return event == "start"
    return is_block(element)


def is_block(element: Element) -> bool:
    return element.tag in BLOCKS or _is_block_style(element.get("style", ""))


@lru_cache(maxsize=1024)
def _is_block_style(style: str) -> bool:
    return bool(re.search(r"display\s*:\s*(?:block|flex|grid)", style, re.I))


@lru_cache(maxsize=256)
def integer(attribute: str | None, least: int = 1) -> int:
    digits = re.match(r"\s*(\d{1,9})", attribute or "")
    return max(int(digits[1]), least) if digits else 1


@lru_cache(maxsize=256)
def _more_columns(colspan: str | None) -> int:
    return min(integer(colspan), MAX_COLSPAN) - 1


def origin(element: Element) -> LineOrigin:
    late = element.get("rlm-line")
    return LineOrigin(0, integer(late) if late else element.sourceline or 1, step=0)
