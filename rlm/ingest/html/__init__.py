"""HTML as a reader sees it. A line's origin is the line of the file on which its block begins."""

import re
from functools import lru_cache

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest.grid import write_table
from rlm.ingest.html.tables import HEADINGS, HtmlTables, element_text, holds_data, integer, is_block, origin
from rlm.ingest.html.visible import add_drawn_text, apply_styles
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown, one_line, reads_as_title
from rlm.ingest.numbering import label

LAST_COUNTED_LINE = 65_535

_BOLD = re.compile(r"font(?:-weight)?\s*:\s*(?:bold|[6-9]00\b)", re.I)
_TAG_START = re.compile(rb"<[a-zA-Z][\w:-]*(?=[\s>/]|$)")
_PAGE_END = re.compile(rb"</(?:body|html) *>", re.I)


def write(data: bytes, out: Markdown) -> None:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # Browsers show what follows the end of the page, and the parser would drop it.
    root = etree.fromstring(_number_late_tags(_PAGE_END.sub(b"", data)) + b"<p>", parser)
    if errors := list(parser.error_log.filter_from_fatals()):
        line, message = errors[0].line, one_line(errors[0].message)
        raise Unreadable(f"HTML that cannot be read past line {line} ({message})")
    apply_styles(root, out)
    add_drawn_text(root)
    has_headings = next(root.iter(*HEADINGS), None) is not None
    _Flow(out, HtmlTables(len(data)), bold_titles=not has_headings).write(root)


def _number_late_tags(data: bytes) -> bytes:
    """The parser stops counting at `LAST_COUNTED_LINE`, so later tags get their line as an attribute."""
    if data.count(b"\n") < LAST_COUNTED_LINE - 1:
        return data
    lines = data.split(b"\n")
    for at in range(LAST_COUNTED_LINE - 1, len(lines)):
        lines[at] = _TAG_START.sub(rb"\g<0> rlm-line=%d " % (at + 1), lines[at])
    return b"\n".join(lines)


@lru_cache(maxsize=1024)
def _is_bold(style: str) -> bool:
    return bool(_BOLD.search(style))


class _List:
    def __init__(self, element: Element) -> None:
        self._style = element.get("type", "1") if element.tag == "ol" else None
        self._step = 1 if element.get("reversed") is None else -1
        self._number = 1 if self._step == 1 else len(element.findall("li"))
        if start := element.get("start"):
            self._number = integer(start, least=0)

    def next_marker(self, item: Element) -> str:
        if self._style is None:
            return "- "
        number = integer(item.get("value"), least=0) if item.get("value") else self._number
        self._number = number + self._step
        return f"{label(number, self._style)}. "


class _Flow:
    """Walks the page without recursion, collecting text until a block begins or ends."""

    def __init__(self, out: Markdown, tables: HtmlTables, bold_titles: bool) -> None:
        self.out = out
        self.tables = tables
        self.bold_titles = bold_titles
        self.pieces: list[str] = []
        self.all_bold = True
        self.bold = [False]
        self.level = 0
        self.marker = ""
        self.lists: list[_List] = []

    def write(self, root: Element) -> None:
        walker = etree.iterwalk(root, events=("start", "end"))
        for event, element in walker:
            tag = element.tag
            ends_text = is_block(element)
            if ends_text and self.level and tag not in HEADINGS:
                self.pieces.append(" ")
            elif ends_text and self.pieces:
                self._flush()
            if event == "end":
                self._leave(element, tag)
            elif self._enter(element, tag):
                walker.skip_subtree()
        self._flush()

    def _enter(self, element: Element, tag: object) -> bool:
        """Handles a start tag. True if that wrote the whole element, so its children must be skipped."""
        self.bold.append(self.bold[-1] or tag in ("b", "strong") or _is_bold(element.get("style", "")))
        if not self.pieces:
            self.out.origin = origin(element)
        if tag == "pre":
            self.out.code(element_text(element).rstrip("\n").split("\n"))
            return True
        if tag == "table" and holds_data(element):
            for caption in element.iterchildren("caption"):
                self.out.paragraph(element_text(caption))
            write_table(list(self.tables.rows(element)), self.out)
            return True
        if tag in HEADINGS:
            self.level = HEADINGS.index(tag) + 1
        elif tag in ("ol", "ul"):
            self.lists.append(_List(element))
        elif tag == "li":
            self.marker = self.lists[-1].next_marker(element) if self.lists else "- "
        self._add(element.text)
        return False

    def _leave(self, element: Element, tag: object) -> None:
        self.bold.pop()
        if tag in HEADINGS:
            self.level = 0
        elif tag in ("ol", "ul"):
            self.lists.pop()
        elif tag == "li":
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
                self.out.paragraph(self.marker + text, depth=len(self.lists) - 1 if self.marker else 0)
            self.marker = ""
        self.pieces, self.all_bold = [], True
