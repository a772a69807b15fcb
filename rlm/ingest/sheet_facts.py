"""What a workbook says of its cells beyond their values: number formats, formulas and hidden rows."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from posixpath import join, normpath
from zipfile import ZipFile

from lxml import etree

from rlm.ingest import limits
from rlm.ingest.limits import Unreadable
from rlm_tools.values.cell_numbers import read_number

# The row and the column of a cell, from 0.
Position = tuple[int, int]
Format = Callable[[float], str]

_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True)
_BUILT_IN_FORMATS = {"9": "0%", "10": "0%"}
_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d{1,9}"[^>]*(?<!/)>')
_FILLED_ROW = re.compile(rb' r="[A-Z]{1,3}(\d{1,9})"[^>]*(?<!/)>')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row r="(\d{1,9})"[^>]* hidden="(?:1|true)"')
_FORMULA = re.compile(
    rb'c r="([A-Z]{1,3})(\d{1,9})"([^>]*)><(?:\w+:)?f([^>]*?)(?:/>|>([^<]*)</(?:\w+:)?f>)'
    rb"(?:<(?:\w+:)?v>([^<]*))?"
)
_REFERENCE = re.compile(r"\$?([A-Z]{1,3})\$?(\d+)")
_SUMMARY = re.compile(
    r"(?:ROUND\()?(?:SUM|SUBTOTAL|AGGREGATE|AVERAGE|MEDIAN|MAX|MIN|COUNTA?|STDEV[.SP]*)\([\d,:#+]+\)(?:,\d\))?"
    r"|\+?#(?:[-+]#)+"
)


@dataclass
class SheetFacts:
    """`uncalculated` has the text of each formula whose result was never saved."""

    formats: dict[Position, Format] = field(default_factory=dict)
    formulas: set[Position] = field(default_factory=set)
    uncalculated: dict[Position, str] = field(default_factory=dict)
    summary_rows: set[int] = field(default_factory=set)
    hidden_rows: set[int] = field(default_factory=set)


def figure(number: float) -> str:
    """A spreadsheet shows 15 digits, which hides the binary noise of 0.1 + 0.2."""
    return str(int(number)) if number % 1 == 0 and abs(number) < 1e18 else f"{number:.15g}"


def _percent(number: float) -> str:
    return f"{figure(float(f'{number * 100:.15g}'))}%"


@cache
def _money(sign: str) -> Format | None:
    def before(number: float) -> str:
        return f"{'-' if number < 0 else ''}{sign}{figure(abs(number))}"

    show: Format = (lambda number: f"{figure(number)} {sign}") if sign[-1].isalpha() else before
    found = read_number(show(5))
    return show if found and found.currency else None


def format_of(code: str) -> Format | None:
    """How to write a number whose format says what it is: a percentage, money, or a code with zeros."""
    code = code.partition(";")[0]
    bare = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", code)
    if "%" in bare:
        return _percent
    if re.fullmatch(r"00[0 -]*", padded := code.replace("\\", "").replace('"', "")):
        width = padded.count("0")
        return lambda n: f"{int(n):0{width}}" if n % 1 == 0 and n >= 0 else figure(n)
    signs = re.findall(
        r'\[\$([^\]-]+)[^\]]*\]|"([^"]+)"|((?:\\?[^\s#0.,_*()\[\]"\\?-])+)', re.sub(r"\[[^$\]]*\]", "", code)
    )
    texts = (text for groups in signs if (text := "".join(groups).replace("\\", "").strip()))
    return next(filter(None, map(_money, texts)), None)


def xlsx_facts(archive: ZipFile, notes: list[str]) -> dict[str, SheetFacts]:
    """By the name of each sheet."""
    parts = set(archive.namelist())
    book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in parts else b"<none/>"
    formats = _formats(archive.read("xl/styles.xml")) if "xl/styles.xml" in parts else {}
    names = _sheet_names(archive, book) if "xl/_rels/workbook.xml.rels" in parts else {}
    facts: dict[str, SheetFacts] = {}
    zeros: dict[str, dict[Position, str]] = {}
    errors = 0
    for part in sorted(parts):
        if part in names or re.fullmatch(r"xl/worksheets/[^/]*\.xml", part):
            xml, name = archive.read(part), names.get(part, part)
            _check_size(xml)
            facts[name] = SheetFacts(_formatted_cells(xml, formats))
            if b'hidden="' in xml:
                facts[name].hidden_rows = {int(row) - 1 for row in _HIDDEN_ROW.findall(xml)}
            zeros[name] = _read_formulas(xml, facts[name])
            errors += xml.count(b' t="e"')
    # Some libraries save 0 for every result, and ask the spreadsheet to calculate on opening.
    has_results = any(
        len(each.formulas) > len(each.uncalculated) + len(zeros[n]) for n, each in facts.items()
    )
    if re.search(rb'fullCalcOnLoad="(?:1|true)"', book) and not has_results:
        for name, each in facts.items():
            each.uncalculated |= zeros[name]
    if errors:
        notes.append(f"{errors:,} cell(s) with an error such as #N/A, read as empty")
    if count := sum(len(each.uncalculated) for each in facts.values()):
        notes.append(f"{count:,} formula(s) with no saved result; open the workbook and save it again")
    return facts


def _sheet_names(archive: ZipFile, book: bytes) -> dict[str, str]:
    links = etree.fromstring(archive.read("xl/_rels/workbook.xml.rels"), _PARSER)
    targets = {link.get("Id"): normpath(join("/xl", link.get("Target", "")))[1:] for link in links}
    sheets = etree.fromstring(book, _PARSER).iter("{*}sheet")
    ids = ((sheet, value) for sheet in sheets for key, value in sheet.items() if key.endswith("}id"))
    return {targets[value]: sheet.get("name", "") for sheet, value in ids if value in targets}


def _formats(xml: bytes) -> dict[bytes, Format]:
    """By the number of each style that has one."""
    styles = etree.fromstring(xml, _PARSER)
    codes = _BUILT_IN_FORMATS | {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {
        b"%d" % number: found for number, code in enumerate(used) if code and (found := format_of(code[:255]))
    }


def _check_size(xml: bytes) -> None:
    """The reader allocates a sheet's whole rectangle, and aborts if it cannot: look first."""
    height = max(map(int, set(_FILLED_ROW.findall(xml))), default=0)
    if height * 16_384 > limits.MAX_TABLE_CELLS:
        width = 1 + max(map(_column_index, set(_COLUMN.findall(xml))))
        if height * width > limits.MAX_TABLE_CELLS:
            raise Unreadable(
                f"a sheet spans more than the limit of {limits.MAX_TABLE_CELLS:,} cells; "
                "delete stray cells far from the data, or save it as CSV"
            )


def _formatted_cells(xml: bytes, formats: dict[bytes, Format]) -> dict[Position, Format]:
    if not formats:
        return {}
    styled = re.findall(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>]*? s="(%b)"' % b"|".join(formats), xml)
    return {(int(row) - 1, _column_index(letters)): formats[style] for letters, row, style in styled}


def _read_formulas(xml: bytes, facts: SheetFacts) -> dict[Position, str]:
    """Gives the formulas whose result is 0."""
    zeros = {}
    for letters, row, cell, kind, text, result in _FORMULA.findall(xml) if b"f>" in xml else ():
        position, formula = (int(row) - 1, _column_index(letters)), html.unescape(text.decode())
        facts.formulas.add(position)
        if result == b"0":
            zeros[position] = f"={formula}"
        elif not result and b't="str"' not in cell:
            facts.uncalculated[position] = f"={formula}"
        is_filled_down = len(set(re.findall(rb"[A-Z](\d+)", kind))) > 1
        if not is_filled_down and _sums_its_column(formula, letters.decode(), row.decode()):
            facts.summary_rows.add(position[0])
    return zeros


def _sums_its_column(formula: str, letters: str, row: str) -> bool:
    """Such as SUM(B2:B4) or B4+B7 in column B. A running balance draws on its own row, and is data."""
    references = _REFERENCE.findall(formula)
    if not references or any(column != letters or number == row for column, number in references):
        return bool(
            re.fullmatch(r"SUBTOTAL\(\d+,\w*\[[^@\]]+\]\)", formula)
        )  # the total row of a named table
    return bool(_SUMMARY.fullmatch(_REFERENCE.sub("#", formula).replace(" ", "")))


@cache
def _column_index(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def ods_facts(archive: ZipFile) -> dict[str, SheetFacts]:
    facts = {}
    for table in etree.fromstring(archive.read("content.xml"), _PARSER).iter("{*}table"):
        sheet = facts[_attributes(table).get("name", "")] = SheetFacts()
        number = 0
        for row in table.iter("{*}table-row"):
            own, column = _attributes(row), 0
            rows = range(number, number := number + int(own.get("number-rows-repeated", 1)))
            if own.get("visibility") in ("collapse", "filter"):
                sheet.hidden_rows.update(rows[:10_000])
            for cell in map(_attributes, row):
                columns = range(column, column := column + int(cell.get("number-columns-repeated", 1)))
                _read_ods_cell(cell, rows, columns, sheet)
    return facts


def _read_ods_cell(cell: dict[str, str], rows: range, columns: range, sheet: SheetFacts) -> None:
    if "value-type" not in cell:
        return
    if rows.stop * columns.stop > limits.MAX_TABLE_CELLS:
        raise Unreadable(f"a sheet spans more than the limit of {limits.MAX_TABLE_CELLS:,} cells")
    show = _percent if cell["value-type"] == "percentage" else _money(cell.get("currency") or "?")
    if show:
        sheet.formats |= {(row, column): show for row in rows for column in columns}
    if formula := re.sub(r"^\w+:=|[\[\]]|\.(?=[$A-Z])", "", cell.get("formula", "")).replace(";", ","):
        sheet.formulas.add((rows.start, columns.start))
        first = _REFERENCE.search(formula)
        is_own = first and _column_index(first[1].encode()) == columns.start
        if first and is_own and _sums_its_column(formula, first[1], str(rows.start + 1)):
            sheet.summary_rows.add(rows.start)


def _attributes(element: etree._Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}
