"""Turns a table as it was laid out for the eye into one with a single header row and a value a cell."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain, compress, pairwise, repeat
from operator import attrgetter
from typing import NamedTuple

from rlm.ingest import limits
from rlm.ingest.markdown import Markdown, cell_text
from rlm_tools.documents.source import Origin

MAX_HEADER_ROWS = 5
MAX_NAME_CHARS = 150
CURRENCY_SIGNS = {"$", "€", "£", "¥", "₹", "US$"}
_OPENERS = CURRENCY_SIGNS | {"(", "$(", "$ ("}
_CLOSERS = {")", "%", ")%", "%)"}
_SIGNS = _OPENERS | _CLOSERS
_FIRST, _LAST, _TEXT = attrgetter("first"), attrgetter("last"), attrgetter("text")
_FIGURE = re.compile(r"[-+−–($€£¥₹ ]*\.?\d[\d.,' ]*(?:e[-+]?\d+)?[ %)€*]*")
_MISSING = re.compile(r"\$?[-–—.]+|n/?a|nan|null|none|tbd", re.I)
_YEAR = re.compile(r"(?:19|20)\d\d")


class Cell(NamedTuple):
    """Text that is not empty, over the columns `first` to `last`. `carried` down from a merged cell above.

    A figure may be `shown` with what its format adds, such as a currency.
    """

    text: str
    first: int
    last: int
    carried: bool = False
    shown: str = ""


class Row(NamedTuple):
    """`heads` says whether this is a header row, where the format itself tells."""

    cells: list[Cell]
    origin: Origin | None = None
    heads: bool | None = None
    is_total: bool = False
    is_hidden: bool = False


def single_cells(texts: list[str]) -> list[Cell]:
    """A cell for each text that is not empty. This way runs no Python for each, and a sheet has millions."""
    columns = range(len(texts))
    fields = compress(zip(texts, columns, columns, repeat(False), repeat("")), texts)
    return list(map(tuple.__new__, repeat(Cell), fields))


def is_figure(text: str) -> bool:
    """A number that is data. A year is as likely to head a column."""
    return bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def has_figure(row: Row) -> bool:
    return any(is_figure(cell.text) for cell in row.cells)


def carry(cell: Cell) -> list[Cell]:
    """A merged cell in a later row: a label holds for every row, but a figure must be summed once."""
    return [] if is_figure(cell.text) else [cell._replace(carried=True)]


def names_columns_of(row: Row, others: Sequence[Row]) -> bool:
    """Whether `row` has a word where `others` have only figures."""
    signs = _SIGNS if has_figure(row) else set()
    for cell in (cell for cell in row.cells if cell.text not in signs):
        if not is_figure(cell.text) and not _MISSING.fullmatch(cell.text) and _has_only_figures(cell, others):
            return True
    return False


def _has_only_figures(column: Cell, rows: Sequence[Row]) -> bool:
    texts = [cell.text for row in rows for cell in _under(column, row)]
    return bool(texts) and all(map(is_figure, texts))


def _under(cell: Cell, row: Row) -> list[Cell]:
    """The cells of `row` that share a column with `cell`."""
    return row.cells[
        bisect_left(row.cells, cell.first, key=_LAST) : bisect_right(row.cells, cell.last, key=_FIRST)
    ]


def write_text(rows: Sequence[Row], out: Markdown) -> None:
    for row in rows:
        out.origin = row.origin
        out.paragraph(" ".join(cell.shown or cell.text for cell in row.cells if not cell.carried))


def write_table(rows: Sequence[Row], out: Markdown) -> None:
    rows = [row for row in rows if row.cells]
    if len(rows) < 2 or all(len(row.cells) == 1 for row in rows):
        write_text(rows, out)
        return
    if max(len(row.cells) for row in rows) > limits.MAX_TABLE_COLUMNS:
        out.notes.append(f"a table of over {limits.MAX_TABLE_COLUMNS:,} columns, read as plain text")
        write_text(rows, out)
        return
    titles = _count_titles(rows)
    write_text(rows[:titles], out)
    rows = rows[titles:]
    height = _count_header_rows(rows)
    header = [*map(_spread, rows[: max(height - 1, 0)], rows[1:height]), *rows[:height][-1:]]
    repeats = [texts_of(row) for row in header if len(row.cells) > 1]
    body = []
    for row in rows[height:]:
        if (texts := texts_of(row)) not in repeats:
            body.append(row if _SIGNS.isdisjoint(texts) else _join_signs(row, header))
    columns = _columns(header, body)
    if len(columns) * len(body) > limits.MAX_TABLE_CELLS:
        raise limits.Unreadable(f"a table is over the limit of {limits.MAX_TABLE_CELLS:,} cells")
    out.origin = rows[max(height - 1, 0)].origin
    out.header(_names(columns, header, body) if header else _borrowed_names(columns, body, out))
    for row in body:
        out.origin = row.origin
        out.row(_in_columns(row, columns), row.is_total, row.is_hidden)


def _in_columns(row: Row, columns: list[int]) -> list[str]:
    if list(map(_LAST, row.cells)) == columns:
        return [cell.shown or cell.text for cell in row.cells]
    texts = [""] * len(columns)
    for text, first, _, _, shown in row.cells:
        at = bisect_left(columns, first)
        texts[at] = cell_text(f"{texts[at]}\n{text}") if texts[at] else shown or text
    return texts


def _count_titles(rows: Sequence[Row]) -> int:
    """Titles, and lines such as "Printed: | today", that stand above the header."""
    top = rows[:30]
    left = min(row.cells[0].first for row in top)
    width = max(len(row.cells) for row in top)
    for count, row in enumerate(top):
        if row.cells[0].first != left:
            return count
        if len(row.cells) > 1 and not _is_labelled_remark(row, width, top[count + 1 :]):
            return count
    return 0


def _is_labelled_remark(row: Row, width: int, below: Sequence[Row]) -> bool:
    """Two cells, above a header that is wider."""
    if row.heads or len(row.cells) != 2 or width == 2:
        return False
    if not any(len(later.cells) >= width - 1 and not has_figure(later) for later in below):
        return False
    label, remark = row.cells
    return label.text.endswith(":") or (width > 3 and _is_aside(remark, label.first, below))


def _is_aside(cell: Cell, left: int, below: Sequence[Row]) -> bool:
    """A remark beside a title, or at the far end of its line: no name of a group of columns."""
    if cell.last == left + 1:
        return True
    following = below[0].cells
    return following[0].first == left and cell.first == cell.last == following[-1].last


def _count_header_rows(rows: Sequence[Row]) -> int:
    marked = next((count for count, row in enumerate(rows) if not row.heads), 0)
    left = min(row.cells[0].first for row in rows)
    if not marked and rows[0].cells[0].first == left and _is_data(rows[0], rows[1:6]):
        return 0
    count = marked or 1
    while count < min(MAX_HEADER_ROWS, len(rows) - 1) and _continues_header(rows, count, left):
        count += 1
    return count


def _is_data(top: Row, below: Sequence[Row]) -> bool:
    is_long = any(len(cell.text) > MAX_NAME_CHARS for cell in top.cells)
    if top.heads is not False and not is_long and not has_figure(top):
        return False
    # Slow to import, and most tables begin with words.
    from rlm_tools.tables.readers.grid import numbers_columns

    return not numbers_columns(texts_of(top)) and not names_columns_of(top, below)


def _continues_header(rows: Sequence[Row], at: int, left: int) -> bool:
    """A row without figures that divides the groups above it, or adds to names over figures."""
    above, row = rows[at - 1], rows[at]
    if has_figure(row):
        return False
    groups = [cell for cell in above.cells if cell.first > left]
    divides = any(len(_under(group, row)) > 1 for group in groups)
    labelled_above = above.cells[0].first == left
    labelled = row.cells[0].first == left and not row.cells[0].carried
    if divides and not (labelled and labelled_above):
        return True
    completes = not labelled_above and len(row.cells) > len(above.cells)
    body = [later for later in rows[at + 1 : at + 9] if has_figure(later)]
    return (divides or completes or not labelled) and names_columns_of(row, body)


def _spread(row: Row, below: Row) -> Row:
    """Names of groups that were typed above the first column of each, at even steps, and not merged."""
    starts = {other.first for other in below.cells if not other.carried}
    groups = [cell for cell in row.cells if cell.first in starts]
    steps = {other.first - one.first for one, other in pairwise(groups)}
    if len(steps) != 1 or any(cell.first != cell.last for cell in groups):
        return row
    (step,) = steps
    return row._replace(
        cells=[c._replace(last=c.first + step - 1) if c.first in starts else c for c in row.cells]
    )


def _join_signs(row: Row, header: Sequence[Row]) -> Row:
    """Typesetters align figures by putting "$" and ")" in cells of their own."""
    cells = row.cells[:1]
    for cell in row.cells[1:]:
        before = cells[-1]
        if (before.text in _OPENERS or cell.text in _CLOSERS) and not _headed_apart(before, cell, header):
            last = before.last if cell.text in _CLOSERS else cell.last
            cells[-1] = Cell(before.text + cell.text, before.first, last)
        else:
            cells.append(cell)
    return row._replace(cells=cells)


def _headed_apart(left: Cell, right: Cell, header: Sequence[Row]) -> bool:
    both = Cell("", left.first, right.last)
    pairs = (pair for row in header for pair in pairwise(_under(both, row)))
    return any(_overlap(left, one) and _overlap(right, other) for one, other in pairs)


def _columns(header: Sequence[Row], body: Sequence[Row]) -> list[int]:
    """The fewest columns such that every cell covers one: spacer columns and ragged spans fall away."""
    columns: list[int] = []
    for rows in (body, header):
        cells = chain.from_iterable(row.cells for row in rows)
        for last, first in sorted(set(map(attrgetter("last", "first"), cells))):
            at = bisect_left(columns, first)
            if at == len(columns) or columns[at] > last:
                columns.insert(at, last)
    return columns


def _names(columns: list[int], header: Sequence[Row], body: Sequence[Row]) -> list[str]:
    """A name merged over figures and one column of words, such as ranks and names, is the latter's."""
    names = [_name(column, header) for column in columns]
    for cell in header[-1].cells:
        under = range(bisect_left(columns, cell.first), bisect_right(columns, cell.last))
        if len(under) > 1:
            figures = [at for at in under if _has_only_figures(Cell("", columns[at], columns[at]), body[:9])]
            if len(figures) == len(under) - 1:
                for at in figures:
                    names[at] = ""
    return [name or f"Column {number}" for number, name in enumerate(names, 1)]


def _borrowed_names(columns: list[int], body: Sequence[Row], out: Markdown) -> list[str]:
    """Figures without a header, right below a table of as many columns, are read under its header."""
    above = out.header_just_above()
    if len(above) == len(columns) > 2 and has_figure(body[0]):
        return list(above)
    return [f"Column {number}" for number in range(1, len(columns) + 1)]


def _name(column: int, header: Sequence[Row]) -> str:
    parts = (cell.text for row in header for cell in _under(Cell("", column, column), row))
    return " ".join(part for part in dict.fromkeys(parts) if part.strip("-–—"))


def _overlap(one: Cell, other: Cell) -> bool:
    return one.first <= other.last and other.first <= one.last


def texts_of(row: Row) -> list[str]:
    return list(map(_TEXT, row.cells))
