"""Where a table begins, below its titles, remarks and totals."""

from rlm_tools.tables.headers.kinds import (
    Row,
    Rows,
    are_words,
    cell_kind,
    filled,
    has_number,
    heads_figures,
    holds_no_words,
    is_header,
    records_among,
)

ROWS_COMPARED = 20
# The share of the columns that a header fills at least. Titles and lines such as "Printed,today" fill fewer.
_FULL = 0.7


def first_row(rows: Rows, usual_width: int) -> int:
    """The position of the first row that names the columns or is a record."""
    candidates = [at for at in range(len(rows)) if not _is_remark(rows, at)]
    most = min(usual_width, max((filled(rows[at]) for at in candidates), default=0))
    start = _below_summary(rows, most)
    candidates = [at for at in candidates if at >= start]
    full = next((at for at in candidates if _is_full(rows[at], most)), None)
    if full is not None and is_header(rows[full], _below(rows, full)):
        return full
    # The first full row is a record, so a shorter one above it may be the header, or a record too.
    return next((at for at in candidates if at == full or _may_begin(rows, at, most)), 0)


def _below(rows: Rows, at: int) -> Rows:
    return rows[at + 1 : at + ROWS_COMPARED]


def _with_corner(row: Row) -> int:
    """The corner above the rows' labels counts as filled, since it often has no name."""
    return filled(row) + (not row[0])


def _is_full(row: Row, most: int) -> bool:
    return _with_corner(row) >= max(min(2, most), _FULL * most)


def _may_begin(rows: Rows, at: int, most: int) -> bool:
    row = rows[at]
    if row[0]:
        return filled(row) > 1 and (2 * filled(row) > most or not is_header(row, _below(rows, at)))
    return heads_figures(row, records_among(_below(rows, at)))


def _is_remark(rows: Rows, at: int) -> bool:
    """Whether it is a comment, or has labels before their values, as in "By:,Ann" or "From,2024-05-01"."""
    label, *others = cells = list(filter(None, rows[at]))
    if label.endswith(":"):
        return not others or not others[0].endswith(":")
    has_dates = len(cells) in (2, 4) and list(map(cell_kind, cells)) == ["text", "date"] * (len(cells) // 2)
    if not (has_dates or label.startswith("# ")):
        return False
    # Without names below it, this may be the header or a record.
    return at + 1 < len(rows) and is_header(rows[at + 1], _below(rows, at + 1))


def _below_summary(rows: Rows, most: int) -> int:
    """The position after totals, or pairs such as "Term,2", that stand above a full row of names."""
    for at, row in enumerate(rows[:ROWS_COMPARED]):
        if _is_full(row, most) and are_words(row) and heads_figures(row, _below(rows, at)):
            above = [n for n in range(at) if has_number(rows[n])]
            if not above or any(_is_record(rows, n, at, most) for n in above):
                return 0
            return above[-1] + 1
    return 0


def _is_record(rows: Rows, at: int, names_at: int, most: int) -> bool:
    """Whether a row above the seeming names is a record, so that those are only a record with words."""
    row, records = rows[at], _below(rows, names_at)
    cells = [cell for n, cell in enumerate(row) if cell and holds_no_words(records, n)]
    figures = [cell for cell in cells if cell_kind(cell) != "text"]
    if _is_remark(rows, at) or 2 * len(figures) < len(cells):
        return False
    has_header = any(_is_full(other, most) and not has_number(other) for other in rows[:at])
    return has_header or filled(row) >= filled(rows[names_at])
