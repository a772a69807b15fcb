"""Workbooks: a heading for each sheet, then its tables, with the sheet and row of every line."""

import io
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from datetime import datetime, time, timedelta
from itertools import groupby
from operator import attrgetter
from typing import cast

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum

from rlm.ingest.grid import (
    Cell,
    Row,
    carry,
    has_figure,
    names_columns_of,
    single_cells,
    texts_of,
    write_table,
    write_text,
)
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import Markdown, cell_text, one_line
from rlm.ingest.sheet_facts import SheetFacts, figure
from rlm_tools.documents.source import Origin

# As text, its point could be taken for one that parts thousands.
_OPEN_FIGURE = re.compile(r"(?<![\d.])\d{1,3}\.\d{3}(?!\d)")
_OPEN_LINE = re.compile(r"^-?\d{1,3}\.\d{3}(?:e.*)?$", re.M)


class _Texts(dict[object, str]):
    """Each distinct value is written out once."""

    def __missing__(self, value: object) -> str:
        text = self[value] = figure(value) if type(value) is float else _text(value)
        return text


def write(data: bytes, out: Markdown, facts: Mapping[str, SheetFacts] | None = None) -> None:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet:
                out.origin = Origin(0, sheet=sheet.name)
                out.heading(sheet.name, 1)
                known = (facts or {}).get(sheet.name) or SheetFacts()
                _write_rows(_rows(workbook.get_sheet_by_name(sheet.name), known, out), out)
    except PasswordError as error:
        raise Unreadable("encrypted with a password; save a copy without one") from error
    except CalamineError as error:
        raise Unreadable(f"corrupt workbook ({one_line(str(error))})") from error


def _rows(sheet: CalamineSheet, facts: SheetFacts, out: Markdown) -> list[Row]:
    values = sheet.to_python(skip_empty_area=False)
    for (number, column), formula in facts.uncalculated.items():
        if number < len(values) and column < len(values[number]):
            values[number][column] = formula
    texts = _Texts()
    rows, name = [], sheet.name
    for number, line in enumerate(values):
        if bool in map(type, line):  # TRUE equals 1, so it cannot be looked up among the others.
            line = [str(value).upper() if type(value) is bool else value for value in line]
        rows.append(
            Row(single_cells(list(map(texts.__getitem__, line))), Origin(0, None, None, name, number + 1))
        )
    figures = "\n".join([text for value, text in texts.items() if type(value) is float])
    out.numbers.update(_OPEN_LINE.findall(figures))
    for (number, column), show in facts.formats.items():
        if (
            number < len(rows)
            and column < len(values[number])
            and type(value := values[number][column]) in (float, int)
        ):
            cells, shown = rows[number].cells, show(cast(float, value))
            at = (
                column
                if len(cells) == len(values[number])
                else bisect_left(cells, column, key=attrgetter("first"))
            )
            cells[at] = Cell(cells[at].text, column, column, False, shown)
            if _OPEN_FIGURE.search(shown):
                out.numbers.add(shown)
    for number in facts.summary_rows.intersection(range(len(rows))):
        # A row with figures of its own is a record, in which one may have been filled in by a formula.
        typed = (column for column, value in enumerate(values[number]) if type(value) in (float, int))
        if all((number, column) in facts.formulas for column in typed):
            rows[number] = rows[number]._replace(is_total=True)
    for number in facts.hidden_rows.intersection(range(len(rows))):
        rows[number] = rows[number]._replace(is_hidden=True)
    _merge(rows, dict(sheet.merged_cell_ranges or ()))
    return rows


def _merge(rows: list[Row], merged: Mapping[tuple[int, int], tuple[int, int]]) -> None:
    carried: dict[int, list[Cell]] = {}
    for number in sorted({number for number, _ in merged if number < len(rows)}):
        cells = rows[number].cells
        for at, cell in enumerate(cells):
            bottom, last = merged.get((number, cell.first), (number, cell.first))
            cells[at] = cell._replace(last=last)
            for below in range(number + 1, min(bottom + 1, len(rows))):
                carried.setdefault(below, []).extend(carry(cells[at]))
    for number, above in carried.items():
        if cells := rows[number].cells:
            own = {cell.first for cell in cells}
            cells += [cell for cell in above if cell.first not in own]
            cells.sort(key=lambda cell: cell.first)


def _text(value: object) -> str:
    if isinstance(value, str):
        return cell_text(value)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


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
    out.origin = rows[0].origin
    out.header([rows[0].cells[0].text])
    for row in rows[1:]:
        out.origin = row.origin
        out.row([row.cells[0].shown or row.cells[0].text], row.is_total, row.is_hidden)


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
