"""Workbooks: a heading for each sheet, then its tables, with the sheet and row of every line."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import groupby
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from rlm.ingest import limits
from rlm.ingest.grid import Cell, Row, carry, has_figure, names_columns_of, texts_of, write_table, write_text
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown, one_line
from rlm_tools.source import Origin

_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_UNCOMPUTED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_TEXT_FORMULA = re.compile(rb't="str"[^>]*><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def inspect(archive: ZipFile, out: Markdown) -> None:
    """The reader allocates a sheet's whole rectangle, and aborts the process if it cannot: look first."""
    uncomputed = errors = 0
    for name in archive.namelist():
        if not (name.startswith("xl/worksheets/") and name.endswith(".xml")):
            continue
        xml = archive.read(name)
        letters, height = set(), 0
        for cell in _FILLED_CELL.finditer(xml):
            letters.add(cell[1])
            height = max(height, int(cell[2]))
        if height * max(map(_column_number, letters), default=0) > limits.MAX_TABLE_CELLS:
            raise Unreadable(
                f"a sheet spans more than the limit of {limits.MAX_TABLE_CELLS:,} cells; "
                "delete stray cells far from the data, or save it as CSV"
            )
        uncomputed += len(_UNCOMPUTED_FORMULA.findall(xml)) - len(_TEXT_FORMULA.findall(xml))
        errors += xml.count(b' t="e"')
    if errors:
        out.notes.append(f"{errors:,} cell(s) with an error such as #N/A, read as empty")
    if uncomputed:
        out.notes.append(
            f"{uncomputed:,} formula(s) with no saved result; open the workbook and save it again"
        )


def write(data: bytes, out: Markdown) -> None:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                out.origin = Origin(0, sheet=sheet.name)
                out.heading(sheet.name, 1)
                _write_rows(_rows(workbook.get_sheet_by_name(sheet.name)), out)
    except PasswordError as error:
        raise Unreadable("encrypted with a password; save a copy without one") from error
    except CalamineError as error:
        raise Unreadable(f"corrupt workbook ({one_line(str(error))})") from error


def _rows(sheet: CalamineSheet) -> list[Row]:
    values = sheet.to_python(skip_empty_area=False)
    merged = dict(sheet.merged_cell_ranges or ())
    rows = []
    carried: dict[int, list[Cell]] = {}
    for number, line in enumerate(values):
        cells = []
        for column, value in enumerate(line):
            if value != "" and (text := _text(value)):
                bottom, last = merged.get((number, column), (number, column))
                cells.append(Cell(text, column, last))
                for below in range(number + 1, min(bottom + 1, len(values))):
                    carried.setdefault(below, []).extend(carry(cells[-1]))
        if cells and number in carried:
            own = {cell.first for cell in cells}
            cells += [cell for cell in carried[number] if cell.first not in own]
            cells.sort(key=lambda cell: cell.first)
        rows.append(Row(cells, Origin(0, sheet=sheet.name, row=number + 1)))
    return rows


def _text(value: object) -> str:
    if isinstance(value, float):
        # A spreadsheet shows 15 digits, which hides the binary noise of 0.1 + 0.2.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta) and value.days > 0:
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return one_line(str(value))


def _write_rows(rows: list[Row], out: Markdown) -> None:
    """Empty rows part two tables only if a new header follows; lone cells between tables are text."""
    table: list[Row] = []
    loose: list[Row] = []
    for block in _blocks(rows):
        if all(len(row.cells) == 1 for row in block):
            loose += block
            continue
        if table and not _begins_table(block, table, titled=bool(loose)):
            table += loose + block
        else:
            write_table(table, out)
            write_text(loose, out)
            table = block
        loose = []
    write_table(table, out)
    if table:
        write_text(loose, out)
    else:
        _write_list(loose, out)


def _write_list(rows: list[Row], out: Markdown) -> None:
    """A sheet of one column is a table under its first cell."""
    if len(rows) < 3 or len({row.cells[0].first for row in rows}) > 1 or has_figure(rows[0]):
        write_text(rows, out)
        return
    for row in rows:
        out.origin = row.origin
        (out.header if row is rows[0] else out.row)([row.cells[0].text])


def _blocks(rows: list[Row]) -> Iterator[list[Row]]:
    return (list(block) for filled, block in groupby(rows, key=lambda row: bool(row.cells)) if filled)


def _begins_table(block: list[Row], table: list[Row], titled: bool) -> bool:
    """A header has no figures, and stands over new columns or has words where figures are."""
    at, first = next((at, row) for at, row in enumerate(block) if len(row.cells) > 1)
    repeats = not (at or titled) and texts_of(first) in map(texts_of, table[:3])
    if has_figure(first) or repeats:
        return False
    if _is_wider(first, table):
        return len(table) == 1 or len(block) > 1
    below = block[at + 1 : at + 4]
    return bool(below) and (names_columns_of(first, table[1:][-3:]) or names_columns_of(first, below))


def _is_wider(row: Row, table: list[Row]) -> bool:
    known = {n for each in table[:20] for cell in each.cells for n in range(cell.first, cell.last + 1)}
    return any(cell.first not in known for cell in row.cells)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
