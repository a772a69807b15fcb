"""Finds the titles and header rows at the top of a table, and names its columns from them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import dropwhile, pairwise

from rlm.ingest.grid.rows import SIGNS, GridCell, GridRow, has_figure, is_figure, texts_of, under

MAX_HEADER_ROWS = 5
MAX_NAME_CHARS = 150
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_MISSING = re.compile(r"\$?[-–—.]+|n/?a|nan|null|none|tbd", re.I)


def count_titles(rows: Sequence[GridRow]) -> int:
    """The number of rows above the header: titles, and remarks such as "Printed: | today"."""
    top = rows[:30]
    left = min(row.cells[0].first for row in top)
    width = max(len(row.cells) for row in top)
    for count, row in enumerate(top):
        if _is_figure_above_header(row, width, top[count + 1 :]):
            continue
        if row.cells[0].first != left:
            return count
        if len(row.cells) > 1 and not _is_labelled_remark(row, width, top[count + 1 :]):
            return count
    return 0


def _is_figure_above_header(row: GridRow, width: int, below: Sequence[GridRow]) -> bool:
    """Whether `row` holds only totals or a date, perhaps with a label, above a full row of names."""
    values = row.cells[1:] or row.cells
    if row.is_header or len(row.cells) == width or _ISO_DAY.match(row.cells[0].text):
        return False
    # Several dates head the columns of a report.
    is_date = len(values) == 1 and _ISO_DAY.match(values[0].text)
    if not all(cell.first == cell.last and (is_date or is_figure(cell.text)) for cell in values):
        return False
    header, *records = list(dropwhile(lambda later: len(later.cells) <= len(row.cells), below))[:6] or [row]
    is_full = len(header.cells) == width and any(len(record.cells) == width for record in records)
    return is_full and not has_figure(header) and names_columns_of(header, records)


def _is_labelled_remark(row: GridRow, width: int, below: Sequence[GridRow]) -> bool:
    """Whether `row` is a label and a remark, such as "Printed: | today", above a wider header."""
    if row.is_header or len(row.cells) != 2 or width == 2:
        return False
    if not any(len(later.cells) >= width - 1 and not has_figure(later) for later in below):
        return False
    label, remark = row.cells
    return label.text.endswith(":") or (width > 3 and _is_aside(remark, label.first, below))


def _is_aside(cell: GridCell, left: int, below: Sequence[GridRow]) -> bool:
    """Whether `cell` is right beside a title or at the far right, and so does not name a group of columns."""
    if cell.last == left + 1:
        return True
    following = below[0].cells
    return following[0].first == left and cell.first == cell.last == following[-1].last


def header_rows(rows: Sequence[GridRow]) -> tuple[list[GridRow], list[str]]:
    """The header rows, and the names of a pivot table's column levels, which are removed from those rows."""
    header, names = list(rows[: _count_header_rows(rows)]), []
    if len(header) > 2 and _names_the_labels(header[-1], header[:-1], rows[len(header) :]):
        names = _level_names(header[:-1], header[-1])
        header[:-1] = _without(names, header[:-1])
    spread = [_spread(row, below) for row, below in pairwise(header)]
    return [*spread, *header[-1:]], [each.text for each in names]


def _count_header_rows(rows: Sequence[GridRow]) -> int:
    marked = next((count for count, row in enumerate(rows) if not row.is_header), 0)
    left = min(row.cells[0].first for row in rows)
    if not marked and rows[0].cells[0].first == left and _is_data(rows[0], rows[1:6]):
        return 0
    count = marked or 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1) and _continues_header(rows, count, left):
        count += 1
    if 1 < count < len(rows) - 1 and _names_the_labels(rows[count], rows[:count], rows[count + 1 :]):
        count += 1
    return count


def _names_the_labels(row: GridRow, header: Sequence[GridRow], below: Sequence[GridRow]) -> bool:
    """Whether `row` only names the row labels, as a pivot table does under its empty top left corner."""
    edge = min(above.cells[0].first for above in _without(_level_names(header, row), header))
    if any(cell.last >= edge or is_figure(cell.text) or cell.text.endswith(":") for cell in row.cells):
        return False
    # If a later row also holds only labels, both are section headings.
    return all(other.cells[-1].last >= edge for other in below)


def _level_names(levels: Sequence[GridRow], labels: GridRow) -> list[GridCell]:
    """The cells that name a pivot table's column levels, such as "year" in "year | 2023 | 2024".

    pandas writes them above the last cell of `labels`, the row that names the row labels.
    """
    last = labels.cells[-1]
    corners = [row.cells[0] for row in levels if len(row.cells) > 2]
    names = [cell for cell in corners if cell.first == cell.last == last.first]
    # A corner cell that is only in the top row, or is merged down from it, is an ordinary column name.
    if levels[-1].cells[0] not in names or len({each.text for each in names}) < len(names):
        return []
    return names if all(each.text.isidentifier() for each in (*names, last)) else []


def _without(cells: Sequence[GridCell], rows: Sequence[GridRow]) -> list[GridRow]:
    return [row._replace(cells=[cell for cell in row.cells if cell not in cells]) for row in rows]


def _is_data(top: GridRow, below: Sequence[GridRow]) -> bool:
    is_long = any(len(cell.text) > MAX_NAME_CHARS for cell in top.cells)
    if top.is_header is not False and not is_long and not has_figure(top):
        return False
    # Slow to import, and most tables begin with words.
    from rlm_tools.tables.readers.grid import numbers_columns

    return not numbers_columns(texts_of(top)) and not names_columns_of(top, below)


def _continues_header(rows: Sequence[GridRow], at: int, left: int) -> bool:
    """Whether row `at` is header too: it has no numbers, and splits a group or names numeric columns."""
    above, row = rows[at - 1], rows[at]
    if has_figure(row):
        return False
    divides = any(len(under(group, row)) > 1 for group in above.cells if group.first > left)
    has_label_above = above.cells[0].first == left
    has_label = row.cells[0].first == left and not row.cells[0].carried
    if divides and not (has_label and has_label_above):
        return True
    completes = len(row.cells) > len(above.cells)
    if has_label and not divides and not completes:
        return False
    return names_columns_of(row, list(filter(has_figure, rows[at + 1 : at + 9])))


def names_columns_of(row: GridRow, others: Sequence[GridRow]) -> bool:
    """Whether `row` has a word where `others` have only figures."""
    signs = SIGNS if has_figure(row) else set()
    for cell in row.cells:
        is_word = not (cell.text in signs or is_figure(cell.text) or _MISSING.fullmatch(cell.text))
        if is_word and _has_only_figures(cell, others):
            return True
    return False


def _has_only_figures(column: GridCell, rows: Sequence[GridRow]) -> bool:
    texts = [cell.text for row in rows for cell in under(column, row)]
    return bool(texts) and all(map(is_figure, texts))


def _spread(row: GridRow, below: GridRow) -> GridRow:
    """Widens evenly spaced group names that were typed over each group's first column, and not merged."""
    starts = {other.first for other in below.cells if not other.carried}
    groups = [cell for cell in row.cells if cell.first in starts]
    steps = {other.first - one.first for one, other in pairwise(groups)}
    if len(steps) != 1 or any(cell.first != cell.last for cell in groups):
        return row
    (step,) = steps
    return row._replace(
        cells=[c._replace(last=c.first + step - 1) if c.first in starts else c for c in row.cells]
    )


def names_from_header(columns: list[int], header: Sequence[GridRow], body: Sequence[GridRow]) -> list[str]:
    """A name for each column. One merged over numbers and one text column (rank, name) goes to the latter."""
    names = [_name(column, header) for column in columns]
    for cell in header[-1].cells:
        spanned = range(bisect_left(columns, cell.first), bisect_right(columns, cell.last))
        if len(spanned) < 2:
            continue
        figures = [at for at in spanned if _has_only_figures(_cell_at(columns[at]), body[:9])]
        if len(figures) == len(spanned) - 1:
            for at in figures:
                names[at] = ""
    return names


def _cell_at(column: int) -> GridCell:
    return GridCell("", column, column)


def _name(column: int, header: Sequence[GridRow]) -> str:
    parts = (cell.text for row in header for cell in under(_cell_at(column), row))
    return " ".join(part for part in dict.fromkeys(parts) if part.strip("-–—"))
