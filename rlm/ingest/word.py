"""DOCX as Word shows it with all changes accepted: headings and list numbers, tables, footnotes."""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from rlm.ingest.grid import Cell, Row, carry, write_table
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown, one_line, reads_as_title
from rlm.ingest.word_styles import Styles, is_on, value

MAIN_PART = re.compile(r"word/document\d*\.xml")
_MARGIN_PART = re.compile(r"word/(?:header|footer)\d*\.xml")
_NOTE_MARKS = {"footnote": "^", "endnote": "^e", "comment": "^c"}
_FIRST_ROW_FLAG = 0x20
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "p": " ", "noBreakHyphen": "-"}


def write(archive: ZipFile, out: Markdown) -> None:
    body = _part(archive, next(filter(MAIN_PART.fullmatch, archive.namelist())))
    styles = Styles(_part(archive, "word/styles.xml"), _part(archive, "word/numbering.xml"))
    bold_titles = not any(styles.heading_level(paragraph) for paragraph in body.iter("{*}p"))
    _write_blocks(body, styles, bold_titles, out)
    for kind, mark in _NOTE_MARKS.items():
        for note in _part(archive, f"word/{kind}s.xml"):
            if text := _text(note):
                out.paragraph(f"[{mark}{value(note, '.', 'id')}]: {text}")
    margins = (_text(_part(archive, name)) for name in archive.namelist() if _MARGIN_PART.fullmatch(name))
    for text in dict.fromkeys(margins):
        if not text.isdigit():
            out.paragraph(text)
    if not out.lines and any(name.startswith("word/media/") for name in archive.namelist()):
        raise Unreadable("only images and no text, as in a scanned document; run OCR on it first")


def _part(archive: ZipFile, name: str) -> Element:
    if name not in archive.namelist():
        return etree.Element("absent")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(archive.read(name), parser)
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"corrupt DOCX ({one_line(str(error))})") from error
    # Deleted and moved text is still in the file, and a text box is there twice.
    etree.strip_elements(root, "{*}del", "{*}moveFrom", "{*}Fallback", "{*}tabs", etree.Entity)
    return root


def _outermost(parent: Element, *names: str) -> Iterator[Element]:
    """Looks through wrappers, such as content controls."""
    for child in parent:
        if _name(child) in names:
            yield child
        else:
            yield from _outermost(child, *names)


def _write_blocks(parent: Element, styles: Styles, bold_titles: bool, out: Markdown) -> None:
    for block in _outermost(parent, "p", "tbl"):
        if _name(block) == "p":
            _write_paragraph(block, styles, bold_titles, out)
        elif _holds_data(block):
            write_table(list(_rows(block, styles)), out)
        else:
            _write_blocks(block, styles, bold_titles, out)


def _write_paragraph(paragraph: Element, styles: Styles, bold_titles: bool, out: Markdown) -> None:
    text = _numbered_text(paragraph, styles)
    level = styles.heading_level(paragraph)
    if not level and bold_titles and reads_as_title(text):
        runs = [run for run in paragraph.iter("{*}r") if _text(run)]
        level = 2 if all(is_on(run, "rPr/b") for run in runs) else 0
    if level:
        out.heading(text, level)
    else:
        out.paragraph(text)


def _holds_data(table: Element) -> bool:
    widths = [len(list(_outermost(row, "tc"))) for row in _outermost(table, "tr")]
    return max(widths, default=0) > 1 and (len(widths) > 1 or table.find(".//{*}tbl") is None)


def _rows(table: Element, styles: Styles) -> Iterator[Row]:
    above: dict[int, Cell] = {}
    for number, row in enumerate(_outermost(table, "tr")):
        cells = []
        column = _count(row, "trPr/gridBefore", 0)
        for element in _outermost(row, "tc"):
            width = max(_count(element, "tcPr/gridSpan", 1), 1)
            if value(element, "tcPr/vMerge") in ("", "continue") and column in above:
                cells += carry(above[column])
            else:
                text = " ".join(_numbered_text(paragraph, styles) for paragraph in _outermost(element, "p"))
                above[column] = Cell(one_line(text), column, column + width - 1)
                cells.append(above[column])
            column += width
        if any(cell.text and not cell.carried for cell in cells):
            heads = is_on(row, "trPr/tblHeader") or (False if not number and _is_plain(row, table) else None)
            yield Row([cell for cell in cells if cell.text], heads=heads)


def _is_plain(row: Element, table: Element) -> bool:
    """The row looks like the next one, and the table's style sets no first row apart."""
    below, flags = next(row.itersiblings("{*}tr"), None), value(table, "tblPr/tblLook") or ""
    if below is None or not re.fullmatch(r"[0-9A-Fa-f]{4}", flags):
        return False
    return not int(flags, 16) & _FIRST_ROW_FLAG and _looks(row) == _looks(below)


def _looks(row: Element) -> list[tuple[str | None, str | None, bool]]:
    return [
        (value(cell, "tcPr/shd", "fill"), value(cell, "p/pPr/pStyle"), is_on(cell, "p/r/rPr/b"))
        for cell in _outermost(row, "tc")
    ]


def _count(element: Element, path: str, default: int) -> int:
    text = value(element, path) or ""
    return int(text) if text.isdecimal() else default


def _numbered_text(paragraph: Element, styles: Styles) -> str:
    label, text = styles.next_label(paragraph), _text(paragraph)
    return "" if label == "-" and not text else f"{label} {text}".strip()


def _text(parent: Element) -> str:
    pieces = []
    for element in parent.iter():
        name = _name(element)
        if name == "t":
            pieces.append(element.text or "")
        elif name == "r" and value(element, "rPr/vertAlign") == "superscript":
            # A footnote mark must not become a figure's last digit.
            pieces.append("^" if (element.findtext("{*}t") or "")[:1].isdigit() else "")
        elif name.endswith("Reference") and (mark := _NOTE_MARKS.get(name.removesuffix("Reference"))):
            pieces.append(f"[{mark}{value(element, '.', 'id')}]")
        else:
            pieces.append(_CHARACTERS.get(name, ""))
    return one_line("".join(pieces))


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]
