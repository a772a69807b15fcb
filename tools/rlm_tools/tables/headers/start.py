"""Where a table begins, below its titles, remarks and totals."""

from statistics import median_low

from rlm_tools.tables.headers.kinds import (
    Row,
    Rows,
    cell_kind,
    comes_again,
    filled,
    has_number,
    heads_figures,
    holds_no_words,
    is_header,
    is_like_those_below,
    records_among,
)

ROWS_COMPARED = 20
# The share of the columns that a header fills at least. Titles and lines such as "Printed,today" fill fewer.
_FULL = 0.7


def first_row(rows: Rows, usual_width: int) -> int:
    """The position of the first row that names the columns or is a record."""
    candidates = [at for at in range(len(rows)) if not _is_remark(rows, at)] or [0]
    counts = [filled(rows[at]) for at in candidates]
    most, usual = min(usual_width, max(counts)), max(2, median_low(counts[len(counts) // 2 :]))
    if (names := _names_over_figures(rows, candidates, most, usual)) is not None:
        return names
    full = next((at for at in candidates if _is_full(rows[at], most)), None)
    is_record = full is None or _may_be_record(rows[full], _below(rows, full))
    for at in candidates:
        # The fullest row may be a record with a note beside it.
        if at == full or filled(rows[at]) >= usual or (is_record and _may_begin(rows, at, most)):
            return at
    return 0


def _below(rows: Rows, at: int) -> Rows:
    return rows[at + 1 : at + ROWS_COMPARED]


def _is_full(row: Row, most: int) -> bool:
    """The corner above the rows' labels counts as filled, since it often has no name."""
    return filled(row) + (not row[0]) >= max(min(2, most), _FULL * most)


def _may_be_record(row: Row, below: Rows) -> bool:
    return (
        comes_again(row, below)
        or (has_number(row) and is_like_those_below(row, below))
        or not is_header(row, below)
    )


def _may_begin(rows: Rows, at: int, most: int) -> bool:
    """Whether a short row above the first full record is the header, or a record too."""
    row = rows[at]
    if row[0]:
        return filled(row) > 1 and (2 * filled(row) >= most or not is_header(row, _below(rows, at)))
    return heads_figures(row, records_among(_below(rows, at)))


def _is_remark(rows: Rows, at: int) -> bool:
    """Whether it is a comment or a pair such as "By:,Ann", above a wider table or one with its own names."""
    if not is_labelled(rows[at]):
        return False
    for later in range(at + 1, len(rows)):
        row = rows[later]
        if filled(row) > 1 and not is_labelled(row):
            return filled(row) > filled(rows[at]) or heads_figures(row, _below(rows, later))
    return filled(rows[at]) == 1


def is_labelled(row: Row) -> bool:
    label, *others = cells = list(filter(None, row)) or [""]
    if label.startswith("# "):
        return True
    if label.endswith(":"):
        return not others or not others[0].endswith(":")
    # Such as "From,2024-05-01,To,2024-05-31".
    return len(cells) in (2, 4) and list(map(cell_kind, cells)) == ["text", "date"] * (len(cells) // 2)


def _names_over_figures(rows: Rows, candidates: list[int], most: int, usual: int) -> int | None:
    """Where the header begins, if a full row of words heads figures and only a preamble stands above it.

    That may hold totals, or pairs such as "Term,2". A full row of words after those is part of the header.
    """
    for at in candidates[:ROWS_COMPARED]:
        row = rows[at]
        if _is_full(row, most) and not has_number(row) and heads_figures(row, _below(rows, at)):
            numbered = [n for n in candidates if n < at and has_number(rows[n])]
            if any(_is_record(rows, n, at, usual) for n in numbered):
                return None
            start = max(numbered, default=-1)
            return next(n for n in candidates if n > start and _is_full(rows[n], most))
    return None


def _is_record(rows: Rows, at: int, names_at: int, usual: int) -> bool:
    """Whether a row above the seeming names is a record, so that those are only a record with words."""
    row, records = rows[at], _below(rows, names_at)
    cells = [cell for n, cell in enumerate(row) if cell and holds_no_words(records, n)]
    figures = [cell for cell in cells if cell_kind(cell) != "text"]
    if 2 * len(figures) < len(cells):
        return False
    has_header = any(_is_full(other, usual) and not has_number(other) for other in rows[:at])
    return has_header or filled(row) >= min(usual, filled(rows[names_at]))
