"""HTML as a reader sees it. A line's origin is the line of the file on which its block begins."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest.grid import Cell, Row, carry, write_table
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown, one_line, reads_as_title
from rlm_tools.source import Origin

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
UNSEEN = {"script", "style", "template", "svg", "ix:header"}
BLOCKS = {
    *HEADINGS,
    *"""address article aside blockquote body br caption center dd details div dl dt fieldset
    figcaption figure footer form header hr li main nav ol option p pre section summary table td th title
    tr ul""".split(),  # noqa: SIM905
}
MAX_COLSPAN = 1000  # As in browsers.
LAST_COUNTED_LINE = 65_535

_HIDDEN = re.compile(r"display\s*:\s*none", re.I)
_BOLD = re.compile(r"font(?:-weight)?\s*:\s*(?:bold|[6-9]00\b)", re.I)
_TAG_START = re.compile(rb"<[a-zA-Z][\w:-]*(?=[\s>/]|$)")
_PAGE_END = re.compile(rb"</(?:body|html) *>", re.I)


def write(data: bytes, out: Markdown) -> None:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers show what follows the end of the page, and the parser would drop it.
    root = etree.fromstring(_number_late_tags(_PAGE_END.sub(b"", data)) + b"<p>", parser)
    for error in parser.error_log.filter_from_fatals():
        raise Unreadable(f"HTML that cannot be read past line {error.line} ({one_line(error.message)})")
    if hidden := _remove_unseen(root):
        out.notes.append(f"{hidden:,} hidden element(s) with text (display: none)")
    _Flow(out, bold_titles=next(root.iter(*HEADINGS), None) is None).write(root)


def _number_late_tags(data: bytes) -> bytes:
    """The parser stops counting lines, so later tags carry their line as an attribute."""
    lines = data.split(b"\n")
    for at in range(LAST_COUNTED_LINE - 1, len(lines)):
        lines[at] = _TAG_START.sub(rb"\g<0> rlm-line=%d " % (at + 1), lines[at])
    return b"\n".join(lines)


def _remove_unseen(root: Element) -> int:
    """Empty whatever a browser does not show; the count is of the hidden elements that held text."""
    hidden = 0
    for element in list(root.iter()):
        if element.tag in UNSEEN:
            element.clear(keep_tail=True)
        elif element.tag not in ("html", "body") and _HIDDEN.search(element.get("style", "")):
            if not any(child.tag in UNSEEN for child in element):
                hidden += any(text.strip() for text in element.itertext())
            element.clear(keep_tail=True)
            element.tag = "span"  # A hidden cell takes up no column.
        elif element.tag == "sup" and (element.text or "")[:1].isdigit():
            element.text = f"^{element.text}"  # A footnote mark must not become a figure's last digit.
    return hidden


class _Flow:
    """Walks the page without recursion, collecting text until a block begins or ends."""

    def __init__(self, out: Markdown, bold_titles: bool) -> None:
        self.out = out
        self.bold_titles = bold_titles
        self.pieces: list[str] = []
        self.all_bold = True
        self.bold = [False]
        self.level = 0
        self.marker = ""
        self.item_numbers: list[int | None] = []

    def write(self, root: Element) -> None:
        walker = etree.iterwalk(root, events=("start", "end"))
        for event, element in walker:
            if element.tag in BLOCKS and not (self.level and element.tag not in HEADINGS):
                self._flush()
            elif element.tag in BLOCKS:
                self.pieces.append(" ")
            if event == "end":
                self._leave(element)
            elif self._enter(element):
                walker.skip_subtree()
        self._flush()

    def _enter(self, element: Element) -> bool:
        """Whether the element was written whole."""
        tag = element.tag
        self.bold.append(
            self.bold[-1] or tag in ("b", "strong") or bool(_BOLD.search(element.get("style", "")))
        )
        if not self.pieces:
            self.out.origin = _origin(element)
        if tag == "pre":
            self.out.code(_text(element).rstrip("\n").split("\n"))
            return True
        if tag == "table" and _holds_data(element):
            for caption in element.iterchildren("caption"):
                self.out.paragraph(_text(caption))
            write_table(list(_rows(element)), self.out)
            return True
        if tag in HEADINGS:
            self.level = int(tag[1])
        elif tag in ("ol", "ul"):
            self.item_numbers.append(_integer(element, "start") if tag == "ol" else None)
        elif tag == "li":
            number = self.item_numbers[-1] if self.item_numbers else None
            self.marker = "- " if number is None else f"{number}. "
            if number is not None:
                self.item_numbers[-1] = number + 1
        self._add(element.text)
        return False

    def _leave(self, element: Element) -> None:
        self.bold.pop()
        if element.tag in HEADINGS:
            self.level = 0
        elif element.tag in ("ol", "ul"):
            self.item_numbers.pop()
        elif element.tag == "li":
            self.marker = ""
        self._add(element.tail)

    def _add(self, text: str | None) -> None:
        if text and (self.pieces or text.strip()):
            self.pieces.append(text)
            self.all_bold &= self.bold[-1] or text.isspace()

    def _flush(self) -> None:
        if text := one_line("".join(self.pieces)):
            if self.level or (self.bold_titles and self.all_bold and reads_as_title(text)):
                self.out.heading(text, self.level or 2)
            else:
                self.out.paragraph(self.marker + text)
            self.marker = ""
        self.pieces, self.all_bold = [], True


def _holds_data(table: Element) -> bool:
    """A table around other tables or headings only lays out the page, unless it has header cells."""
    if next(table.iterdescendants("table", "pre", *HEADINGS), None) is not None:
        return any(row.find("th") is not None for row in _own_rows(table))
    return any(len(row) > 1 for row in _own_rows(table))


def _own_rows(table: Element) -> list[Element]:
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table")) is table]
    return sorted(rows, key=lambda row: _section(row) == "tfoot")


def _section(row: Element) -> str:
    return str(next(row.iterancestors()).tag)


def _rows(table: Element) -> Iterator[Row]:
    # By first column: a cell from above, and the last row it covers.
    merged: dict[int, tuple[Cell, int]] = {}
    for number, row in enumerate(_own_rows(table)):
        merged = {first: (cell, until) for first, (cell, until) in merged.items() if until >= number}
        cells = [carried for cell, _ in merged.values() for carried in carry(cell)]
        elements = [cell for cell in row.iter("td", "th") if next(cell.iterancestors("tr")) is row]
        column = 0
        for element in elements:
            while column in merged:
                column = merged[column][0].last + 1
            width = min(_integer(element, "colspan"), MAX_COLSPAN)
            cells.append(cell := Cell(one_line(_text(element)), column, column + width - 1))
            if (height := _integer(element, "rowspan")) > 1:
                merged[column] = (cell, number + height - 1)
            column += width
        heads = _section(row) == "thead" or (len(elements) > 1 and all(cell.tag == "th" for cell in elements))
        if any(cell.text and not cell.carried for cell in cells):
            yield Row(
                sorted((c for c in cells if c.text), key=lambda c: c.first), _origin(row), heads or None
            )


def _text(element: Element) -> str:
    pieces = []
    for event, inner in etree.iterwalk(element, events=("start", "end")):
        if inner is not element and inner.tag in BLOCKS and (event == "start" or inner.tag != "br"):
            pieces.append("\n")
        if event == "start":
            pieces.append(inner.text or "")
        elif inner is not element:
            pieces.append(inner.tail or "")
    return "".join(pieces)


def _integer(element: Element, attribute: str, default: int = 1) -> int:
    digits = re.match(r"\s*(\d{1,9})", element.get(attribute, ""))
    return max(int(digits[1]), 1) if digits else default


def _origin(element: Element) -> Origin:
    return Origin(0, line=_integer(element, "rlm-line", element.sourceline or 1), step=0)
