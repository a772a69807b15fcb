"""Workbooks: a heading for each sheet, then its tables, with the sheet and row of every line."""

import io
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rlm.ingest.grid.rows import FIRST, GridCell, GridRow, merge
from rlm.ingest.limits import ENCRYPTED, Unreadable
from rlm.ingest.markdown import Markdown, cell_text, one_line
from rlm.ingest.sheets.facts import SheetFacts
from rlm.ingest.sheets.layout import write_rows
from rlm.ingest.sheets.number_formats import plain_number
from rlm_tools.documents.source import LineOrigin

_NUMBERS = (float, int)
# A number such as 1.234, whose decimal point could be read as a thousands separator.
_AMBIGUOUS_NUMBER = re.compile(r"(?<![\d.])\d{1,3}\.\d{3}(?!\d)")
_AMBIGUOUS_LINE = re.compile(r"^-?\d{1,3}\.\d{3}(?:e.*)?$", re.M)


def write(data: bytes, out: Markdown, facts: Mapping[str, SheetFacts] | None = None) -> None:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                out.origin = LineOrigin(0, sheet=sheet.name)
                out.heading(sheet.name, 1)
                known = (facts or {}).get(sheet.name) or SheetFacts()
                rows = _rows(workbook.get_sheet_by_name(sheet.name), known, out)
                if sheet.visible != SheetVisibleEnum.Visible:
                    rows = [row._replace(is_hidden=True) for row in rows]
                write_rows(rows, out)
    except PasswordError as error:
        raise Unreadable(ENCRYPTED) from error
    except CalamineError as error:
        raise Unreadable(f"corrupt workbook ({one_line(str(error))})") from error


def _rows(sheet: CalamineSheet, facts: SheetFacts, out: Markdown) -> list[GridRow]:
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (number, column), text in facts.texts.items():
        if number < len(values) and column < len(values[number]):
            values[number][column] = text
    rows = _as_text(values, sheet.name, out)
    _apply_formats(rows, values, facts, out)
    for number in facts.summary_rows.intersection(range(len(rows))):
        # A total has only formulas. A row with typed numbers is a record, even if one cell is a formula.
        figures = (column for column, value in enumerate(values[number]) if type(value) in _NUMBERS)
        if all((number, column) in facts.formulas for column in figures):
            rows[number] = rows[number]._replace(is_total=True)
    for number in facts.hidden_rows.intersection(range(len(rows))):
        rows[number] = rows[number]._replace(is_hidden=True)
    merge(rows, dict(sheet.merged_cell_ranges or ()))
    if unused := _unused_rows(values, facts):
        out.notes.append(
            f'{len(unused):,} row(s) of "{sheet.name}" left out, which hold only formulas giving 0'
        )
    return [row for number, row in enumerate(rows) if number not in unused]


def _unused_rows(values: list[list[Any]], facts: SheetFacts) -> set[int]:
    """The last rows of a template, into which formulas were filled down and nothing was entered."""

    def is_unused(number: int, column: int, value: object) -> bool:
        is_filled_down = {(number - 1, column), (number, column)} <= facts.formulas
        return value == "" or (type(value) in _NUMBERS and value == 0 and is_filled_down)

    rows = sorted({number for number, _ in facts.formulas if number < len(values)} - facts.summary_rows)
    unused = set()
    while rows and all(is_unused(rows[-1], *cell) for cell in enumerate(values[rows[-1]])):
        unused.add(rows.pop())
    return {number for number in unused if 0 in values[number]}


def _as_text(values: list[list[Any]], sheet: str, out: Markdown) -> list[GridRow]:
    columns = [_cells(column, number, out) for number, column in enumerate(zip(*values, strict=True))]
    return [
        GridRow(list(filter(None, cells)), LineOrigin(0, None, None, sheet, number))
        for number, cells in enumerate(zip(*columns, strict=True), 1)
    ]


def _cells(column: Sequence[Any], number: int, out: Markdown) -> Iterator[GridCell | None]:
    """The cell of each distinct value is made once, and the rows share it."""
    if bool in set(map(type, column)):  # True == 1, so the two would share a dictionary key.
        column = [str(value).upper() if type(value) is bool else value for value in column]
    distinct = dict.fromkeys(column)
    texts = {value: plain_number(value) for value in distinct if type(value) is float}
    out.numbers.update(_AMBIGUOUS_LINE.findall("\n".join(texts.values())))
    texts |= {value: _text(value) for value in distinct if type(value) is not float}
    cells = {value: GridCell(text, number, number) for value, text in texts.items() if text}
    return map(cells.get, column)


def _apply_formats(rows: list[GridRow], values: list[list[Any]], facts: SheetFacts, out: Markdown) -> None:
    for (number, column), show in facts.formats.items():
        line = values[number] if number < len(values) else []
        if column >= len(line) or type(line[column]) not in _NUMBERS:
            continue
        cells, shown = rows[number].cells, show(line[column])
        at = column if len(cells) == len(line) else bisect_left(cells, column, key=FIRST)
        cells[at] = GridCell(cells[at].text, column, column, False, shown)
        if _AMBIGUOUS_NUMBER.search(shown):
            out.numbers.add(shown)


def _text(value: object) -> str:
    if isinstance(value, str):
        return cell_text(value)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, milliseconds = divmod(round(abs(value.total_seconds()) * 1000), 60_000)
        seconds = f"{milliseconds / 1000:06.3f}".rstrip("0").removesuffix(".")
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds}"
    return str(value)
