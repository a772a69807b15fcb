"""DOCX as Word shows it with all changes accepted: headings and list numbers, tables, footnotes."""

import re
from collections.abc import Iterator
from itertools import islice
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest import limits
from rlm.ingest.grid import write_table
from rlm.ingest.grid.rows import GridCell, GridRow, carry
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown, cell_text, one_line, reads_as_title
from rlm.ingest.word.styles import Styles, int_value, is_on, name_of, value
from rlm.ingest.word.text import NOTE_MARKS, ParagraphTexts

_MARGIN_PART = re.compile(r"word/(?:header|footer)\d*\.xml")
_PARAGRAPH_TAG = re.compile(rb"<(?:\w+:)?p[ />]")
_FIRST_ROW_FLAG = 0x20
_GONE = "gone"


def write(archive: ZipFile, main_part: str, out: Markdown) -> None:
    body = _part(archive, main_part)
    styles = Styles(_part(archive, "word/styles.xml"), _part(archive, "word/numbering.xml"))
    texts = ParagraphTexts(styles, out)
    bold_titles = not any(
        styles.heading_level(paragraph) for paragraph in body.iter("{*}p") if len(paragraph)
    )
    _Body(styles, texts, bold_titles, out).write_blocks(body)
    _write_notes_and_margins(archive, texts, out)
    if not out.lines and any(name.startswith("word/media/") for name in archive.namelist()):
        raise Unreadable("only images and no text, as in a scanned document; export it as PDF, for OCR")


def _write_notes_and_margins(archive: ZipFile, texts: ParagraphTexts, out: Markdown) -> None:
    for kind, mark in NOTE_MARKS.items():
        for note in _part(archive, f"word/{kind}s.xml"):
            if text := cell_text(texts.of(note)):
                out.paragraph(f"[{mark}{value(note, '.', 'id')}]: {text}")
    margins = (_part(archive, name) for name in archive.namelist() if _MARGIN_PART.fullmatch(name))
    for text in dict.fromkeys(cell_text(texts.of(margin)) for margin in margins):
        if not text.isdigit():  # a page number
            out.paragraph(text)


def _part(archive: ZipFile, name: str) -> Element:
    if name not in archive.namelist():
        return etree.Element("absent")
    xml = archive.read(name)
    # Millions of empty paragraphs zip to a few kilobytes, and each would be checked for a list number.
    most = limits.MAX_EMPTY_PARAGRAPHS + xml.count(b":t>") + xml.count(b"</t>")
    if next(islice(_PARAGRAPH_TAG.finditer(xml), most, None), None):
        raise Unreadable(f"over the limit of {limits.MAX_EMPTY_PARAGRAPHS:,} empty paragraphs; delete them")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"corrupt DOCX ({one_line(str(error))})") from error
    _accept_changes(root)
    # A text box is stored twice, the second time under Fallback.
    etree.strip_elements(root, "{*}Fallback", "{*}tabs", etree.Entity)
    return root


def _accept_changes(root: Element) -> None:
    """Accepts tracked changes: removes deleted and moved text, deleted rows and deleted paragraph marks."""
    for mark in list(root.iter("{*}del", "{*}moveFrom")):
        above = list(islice(mark.iterancestors(), 3))
        path = list(map(name_of, above))
        if path[:2] == ["trPr", "tr"]:
            above[1].tag = _GONE
        elif path == ["rPr", "pPr", "p"]:
            _join_to_next(above[2])
    etree.strip_elements(root, "{*}del", "{*}moveFrom", _GONE)


def _join_to_next(paragraph: Element) -> None:
    """Moves what is left of a paragraph whose mark was deleted into the next, so it takes no list number."""
    kept = [part for part in paragraph if name_of(part) not in ("pPr", "del", "moveFrom")]
    following = next(paragraph.itersiblings("{*}p", "{*}tbl"), None)
    if following is not None and name_of(following) == "p":
        following[:0] = kept
    elif any(part.find(".//{*}t") is not None for part in kept):
        return
    paragraph.tag = _GONE


def _outermost(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost descendants with these names, found through wrappers such as content controls."""
    for child in parent:
        if name_of(child) in names:
            yield child
        elif len(child):
            yield from _outermost(child, *names)


class _Body:
    def __init__(self, styles: Styles, texts: ParagraphTexts, bold_titles: bool, out: Markdown) -> None:
        self._styles, self._texts, self._bold_titles, self._out = styles, texts, bold_titles, out

    def write_blocks(self, parent: Element) -> None:
        for block in _outermost(parent, "p", "tbl"):
            if not len(block):
                continue
            if name_of(block) == "p":
                self._write_paragraph(block)
            elif _holds_data(block):
                write_table(list(self._rows(block)), self._out)
            else:
                self.write_blocks(block)

    def _write_paragraph(self, paragraph: Element) -> None:
        if not (text := self._numbered_text(paragraph)):
            return
        level = self._styles.heading_level(paragraph)
        if not level and self._bold_titles and reads_as_title(text):
            runs = [run for run in paragraph.iter("{*}r") if (run.findtext("{*}t") or "").strip()]
            level = 2 if all(is_on(run, "rPr/b") for run in runs) else 0
        if level:
            self._out.heading(text, level)
        else:
            self._out.paragraph(text)

    def _rows(self, table: Element) -> Iterator[GridRow]:
        above: dict[int, GridCell] = {}
        for number, row in enumerate(_outermost(table, "tr")):
            cells = []
            column = int_value(row, "trPr/gridBefore", 0)
            for element in _outermost(row, "tc"):
                width = max(int_value(element, "tcPr/gridSpan", 1), 1)
                if value(element, "tcPr/vMerge") in ("", "continue") and column in above:
                    cells += carry(above[column])
                else:
                    text = "\n".join(map(self._numbered_text, _outermost(element, "p")))
                    above[column] = GridCell(cell_text(text), column, column + width - 1)
                    cells.append(above[column])
                column += width
            if any(cell.text and not cell.carried for cell in cells):
                is_plain = not number and _is_plain(row, table)
                is_header = is_on(row, "trPr/tblHeader") or (False if is_plain else None)
                yield GridRow([cell for cell in cells if cell.text], is_header=is_header)

    def _numbered_text(self, paragraph: Element) -> str:
        text = cell_text(self._texts.of(paragraph))
        if not text and is_on(paragraph, "pPr/rPr/vanish"):  # Word does not count a hidden paragraph.
            return ""
        label = self._styles.next_label(paragraph)
        return "" if label == "-" and not text else f"{label} {text}".strip()


def _holds_data(table: Element) -> bool:
    widths = [len(list(_outermost(row, "tc"))) for row in _outermost(table, "tr")]
    return max(widths, default=0) > 1 and (len(widths) > 1 or table.find(".//{*}tbl") is None)


def _is_plain(row: Element, table: Element) -> bool:
    """Whether the row is formatted like the next one, and the table's style has no special first row."""
    below, flags = next(row.itersiblings("{*}tr"), None), value(table, "tblPr/tblLook") or ""
    if below is None or not re.fullmatch(r"[0-9A-Fa-f]{4}", flags):
        return False
    return not int(flags, 16) & _FIRST_ROW_FLAG and _cell_formats(row) == _cell_formats(below)


def _cell_formats(row: Element) -> list[tuple[str | None, str | None, bool]]:
    return [
        (value(cell, "tcPr/shd", "fill"), value(cell, "p/pPr/pStyle"), is_on(cell, "p/r/rPr/b"))
        for cell in _outermost(row, "tc")
    ]
