"""The formats, formulas and hidden rows of an XLSX workbook.

A sheet's XML is searched with patterns, which takes a fraction of the time that parsing it would.
"""

import re
from collections.abc import Collection
from html import unescape
from posixpath import join, normpath
from typing import NamedTuple
from zipfile import ZipFile

from lxml import etree

from rlm.ingest import limits
from rlm.ingest.grid.rows import Position
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown, with_caret
from rlm.ingest.sheets.facts import SheetFacts, column_index, xml_part
from rlm.ingest.sheets.number_formats import Format, format_of

# Excel's built-in formats, by id. A workbook with another currency defines these ids itself.
_BUILT_IN_FORMATS = {"9": "0%", "10": "0%"} | dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$0")
_MAX_FORMAT_CHARS = 255
_MAX_COLUMNS = 16_384
_SHEET_PART = re.compile(r"xl/worksheets/[^/]*\.xml")
# Up to Z99999, a sheet is well within the limit.
_FAR_CELL = re.compile(r' r="[A-Z](?:[A-Z]|\d{6})')
_FILLED_COLUMN = re.compile(r' r="([A-Z]{1,3})\d{1,9}"[^>]*(?<!/)>')
_FILLED_ROW = re.compile(r' r="[A-Z]{1,3}(\d{1,9})"[^>]*(?<!/)>')
_SHARED_TEXT = re.compile(r'c r="([A-Z]{1,3})(\d{1,9})"[^>]*? t="s"[^>]*><(?:\w+:)?v>(\d+)<')
_HIDDEN_ROW = re.compile(r'<(?:\w+:)?row r="(\d{1,9})"[^>]* hidden="(?:1|true)"')
_FORMULA = re.compile(
    r'c r="([A-Z]{1,3})(\d{1,9})"([^>]*)><(?:\w+:)?f([^>]*?)(?:/>|>([^<]*)</(?:\w+:)?f>)'
    r"(?:<(?:\w+:)?v>([^<]*))?"
)


class _Formatting(NamedTuple):
    """The formatting that all sheets share, by the index of a style or of a shared string."""

    formats: dict[str, Format]
    struck_styles: list[str]
    rich_texts: dict[str, str]


class _Formulas(NamedTuple):
    """The text of a sheet's formulas that have no saved result, and of those whose result is 0."""

    unsaved: dict[Position, str]
    zeros: dict[Position, str]


def read_facts(archive: ZipFile, out: Markdown) -> dict[str, SheetFacts]:
    """The facts of each sheet, by its name."""
    book, styles = xml_part(archive, "xl/workbook.xml"), xml_part(archive, "xl/styles.xml")
    names = _sheet_names(book, xml_part(archive, "xl/_rels/workbook.xml.rels"))
    formatting = _Formatting(_formats(styles), _struck_styles(styles), _rich_texts(archive, out))
    facts: dict[str, SheetFacts] = {}
    formulas: dict[str, _Formulas] = {}
    errors = 0
    for part in sorted(set(archive.namelist())):
        if part in names or _SHEET_PART.fullmatch(part):
            # The markup is ASCII, and Latin-1 keeps the text at a byte a character.
            xml, name = archive.read(part).decode("latin-1"), names.get(part, part)
            _check_size(xml)
            facts[name] = _read_formatting(xml, name, formatting, out)
            formulas[name] = _read_formulas(xml, facts[name])
            errors += xml.count(' t="e"')
    if errors:
        out.notes.append(f"{errors:,} cell(s) with an error such as #N/A, read as empty")
    _show_uncalculated(book, facts, formulas, out)
    return facts


def _read_formatting(xml: str, name: str, formatting: _Formatting, out: Markdown) -> SheetFacts:
    sheet = SheetFacts()
    for letters, row, style in _filled_cells(xml, formatting.formats):
        sheet.formats[int(row) - 1, column_index(letters)] = formatting.formats[style]
    if struck := _filled_cells(xml, formatting.struck_styles):
        cells = f"{len(struck):,} cell(s) of {name!r}, such as {struck[0][0]}{struck[0][1]},"
        out.warnings.append(f"{cells} are struck out, but count like the others")
    if formatting.rich_texts:
        for letters, row, number in _SHARED_TEXT.findall(xml):
            if number in formatting.rich_texts:
                sheet.texts[int(row) - 1, column_index(letters)] = formatting.rich_texts[number]
    if 'hidden="' in xml:
        sheet.hidden_rows = {int(row) - 1 for row in _HIDDEN_ROW.findall(xml)}
    return sheet


def _sheet_names(book: etree._Element, links: etree._Element) -> dict[str, str]:
    """The name of each sheet, by the path of its part in the archive."""
    parts = {link.get("Id"): normpath(join("/xl", link.get("Target", "")))[1:] for link in links}
    names = {}
    for sheet in book.iter("{*}sheet"):
        for key, link in sheet.items():
            if key.endswith("}id") and link in parts:
                names[parts[link]] = sheet.get("name", "")
    return names


def _formats(styles: etree._Element) -> dict[str, Format]:
    """The number format of each style that has one, by the style's index."""
    codes = dict(_BUILT_IN_FORMATS)
    for each in styles.iterfind("{*}numFmts/{*}numFmt"):
        codes[each.get("numFmtId", "")] = each.get("formatCode", "")[:_MAX_FORMAT_CHARS]
    formats = {}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(style.get("numFmtId", ""))
        if code and (show := format_of(code)):
            formats[str(number)] = show
    return formats


def _rich_texts(archive: ZipFile, out: Markdown) -> dict[str, str]:
    """The texts in which a part is raised or struck out, as a reader sees them."""
    name = "xl/sharedStrings.xml"
    if name not in archive.namelist() or not re.search(rb'"superscript"|[<:]strike\b', archive.read(name)):
        return {}
    texts = {}
    for number, item in enumerate(xml_part(archive, name).iterfind("{*}si")):
        if runs := item.findall("{*}r"):
            texts[str(number)] = "".join(_as_seen(run, out) for run in runs)
    return texts


def _as_seen(run: etree._Element, out: Markdown) -> str:
    text = run.findtext("{*}t") or ""
    if any(map(_is_struck, run.iterfind("{*}rPr"))):
        out.leave_out("struck-out", text)
        return ""
    return text if run.find("{*}rPr/{*}vertAlign[@val='superscript']") is None else with_caret(text)


def _is_struck(font: etree._Element) -> bool:
    return any(strike.get("val") not in ("0", "false") for strike in font.iterfind("{*}strike"))


def _struck_styles(styles: etree._Element) -> list[str]:
    fonts = {
        str(number) for number, font in enumerate(styles.iterfind("{*}fonts/{*}font")) if _is_struck(font)
    }
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return [str(number) for number, style in used if style.get("fontId") in fonts]


def _filled_cells(xml: str, styles: Collection[str]) -> list[tuple[str, str, str]]:
    """The letters, the row and the style of each cell that has one of these styles."""
    if not styles:
        return []
    return re.findall(rf'c r="([A-Z]{{1,3}})(\d{{1,9}})"[^>]*? s="({"|".join(styles)})"[^>]*(?<!/)>', xml)


def _check_size(xml: str) -> None:
    """Refuses a huge sheet beforehand: calamine allocates its whole rectangle, and aborts if it cannot."""
    if not _FAR_CELL.search(xml):
        return
    height = max(map(int, set(_FILLED_ROW.findall(xml))), default=0)
    if height * _MAX_COLUMNS <= limits.MAX_TABLE_CELLS:
        return
    width = 1 + max(map(column_index, set(_FILLED_COLUMN.findall(xml))))
    if height * width > limits.MAX_TABLE_CELLS:
        raise Unreadable(
            f"a sheet spans more than the limit of {limits.MAX_TABLE_CELLS:,} cells; "
            "delete stray cells far from the data, or save it as CSV"
        )


def _read_formulas(xml: str, facts: SheetFacts) -> _Formulas:
    found = _Formulas({}, {})
    if "f>" not in xml:
        return found
    for letters, row, cell_attributes, attributes, text, result in _FORMULA.findall(xml):
        position, formula = (int(row) - 1, column_index(letters)), unescape(text.encode("latin-1").decode())
        facts.formulas.add(position)
        if result == "0":
            found.zeros[position] = f"={formula}"
        elif not result and 't="str"' not in cell_attributes:
            found.unsaved[position] = f"={formula}"
        is_filled_down = len(set(re.findall(r"[A-Z](\d+)", attributes))) > 1
        if formula and not is_filled_down:
            facts.note_summary(position, formula)
    return found


def _show_uncalculated(
    book: etree._Element, facts: dict[str, SheetFacts], formulas: dict[str, _Formulas], out: Markdown
) -> None:
    """Shows uncalculated formulas as text. Some libraries save no result, others 0 and a recalculate flag."""
    asks = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iter("{*}calcPr"))
    has_results = any(facts[name].formulas != {*each.unsaved, *each.zeros} for name, each in formulas.items())
    count = 0
    for name, (unsaved, zeros) in formulas.items():
        uncalculated = unsaved | zeros if asks and not has_results else unsaved
        facts[name].texts |= uncalculated
        count += len(uncalculated)
    if count:
        out.notes.append(f"{count:,} formula(s) with no saved result; open the workbook and save it again")
