"""A table as CSV, a workbook, Markdown, or a page with its chart."""

import csv
import html
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from rlm.errors import RLMError
from rlm.output.shapes import Chart, Grid, as_cell

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL_CHARS = 1_048_576, 16_384, 32_767
_SHEET_STYLES = {
    "header": {"bold": True},
    "date": {"num_format": "yyyy-mm-dd"},
    "datetime": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}
_FORMULA = re.compile(r"\s*[-=+@＝＋－＠]|[\t\r]")
_PLAIN_FIGURE = re.compile(r"[-+]?[\d.,]*")
_DATE = re.compile(r"(?:19[1-9]|2\d\d)\d-\d\d-\d\d(?: \d\d:\d\d:\d\d)?")


def as_csv(grid: Grid) -> tuple[str, list[str]]:
    text, guarded = io.StringIO(), []
    writer = csv.writer(text)
    for row in (grid.names, *grid.rows):
        cells = list(map(as_cell, row))
        for at, value in enumerate(row):
            if _runs_as_formula(value):
                guarded.append(value)
                cells[at] = f"'{value}"
        writer.writerow(cells)
    # Without a byte order mark, Excel reads UTF-8 in a local code page.
    content = text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"
    if not guarded:
        return content, []
    examples = f"{len(guarded)} such as {guarded[0][:40]!r}"
    return content, [f"text that a spreadsheet would run now begins with ' ({examples})"]


def _runs_as_formula(value: object) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value)) and not _PLAIN_FIGURE.fullmatch(value)


def as_workbook(grid: Grid) -> bytes:
    import xlsxwriter  # Slow to import.

    if len(grid.rows) >= _SHEET_ROWS or len(grid.names) > _SHEET_COLUMNS:
        raise RLMError("The table is too large for a sheet: write it as .csv.")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Answer")
        styles = {name: book.add_format(style) for name, style in _SHEET_STYLES.items()}
        for at, row in enumerate((grid.names, *grid.rows)):
            for column, value in enumerate(row):
                _write_cell(sheet, at, column, value, styles)
        sheet.freeze_panes(1, 0)
        sheet.autofit(400)
    return file.getvalue()


def _write_cell(sheet: Any, row: int, column: int, value: Any, styles: dict[str, Any]) -> None:
    text, is_header = as_cell(value), row == 0
    if len(text) > _SHEET_CELL_CHARS:
        raise RLMError(f"A text in row {row + 1} is too long for a sheet: write it as .csv.")
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
        sheet.write_number(row, column, value)  # a sheet keeps 15 digits, so longer ids are text
    elif not is_header and (when := _as_date(text)):
        sheet.write_datetime(row, column, when, styles["datetime" if " " in text else "date"])
    elif text:
        sheet.write_string(row, column, text, styles["header"] if is_header else None)


def _as_date(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text) if _DATE.fullmatch(text) else None
    return None


def inert_markdown(text: str) -> str:
    """Untrusted text in which no tag, link, picture or terminal code takes effect."""
    escaped = re.sub(r"[\\<]|(?<=\])[(:]|(?<=!)\[", r"\\\g<0>", text)
    return re.sub(r"[\0-\x08\x0e-\x1b\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], escaped)


def as_markdown(grid: Grid) -> str:
    def line(row: Sequence[Any]) -> str:
        cells = (inert_markdown(as_cell(value)).replace("|", "\\|") for value in row)
        return "| " + " | ".join("<br>".join(cell.splitlines()) for cell in cells) + " |\n"

    return "".join(map(line, (grid.names, ["---"] * len(grid.names), *grid.rows)))


def as_page(chart: Chart, grid: Grid, title: str) -> str:
    from rlm.output.pictures import inline_svg  # Slow to import.

    def line(tag: str, row: Sequence[Any]) -> str:
        cells = "".join(f"<{tag}>{html.escape(as_cell(value))}</{tag}>" for value in row)
        return f"<tr>{cells}</tr>\n"

    return (
        '<!doctype html>\n<meta charset="utf-8">\n'
        '<meta http-equiv="Content-Security-Policy" '
        """content="default-src 'none'; style-src 'unsafe-inline'">\n"""
        f"<title>{html.escape(title or 'Chart')}</title>\n"
        "<style>body { max-width: 52rem; margin: 2rem auto; font: 15px system-ui, sans-serif }\n"
        "svg { width: 100%; height: auto } td, th { padding: .15rem .8rem; text-align: right }</style>\n"
        f"{inline_svg(chart, title)}\n<table>\n{line('th', grid.names)}"
        f"{''.join(line('td', row) for row in grid.rows)}</table>\n"
    )
