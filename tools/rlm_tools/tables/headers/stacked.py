"""Whether the rows after an empty one begin another table, in a sheet or a delimited file."""

from itertools import dropwhile

from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.headers.kinds import (
    Row,
    Rows,
    cell_kind,
    comes_again,
    filled,
    has_letters,
    is_header,
    values_in_column,
)
from rlm_tools.tables.headers.start import is_labelled

COLUMNS_COMPARED = 50
_RECORDS_COMPARED = 3


def begins_table(block: Rows, table: Rows, stands_apart: bool) -> bool:
    """`block` begins with its possible header, and `table` is the first rows of the table above.

    A record may have words among its figures, such as "pending". So the records below it must differ
    from those above too, unless the layout says that the block `stands_apart`.
    """
    first, *below = list(dropwhile(is_labelled, block))[: 1 + _RECORDS_COMPARED] or block[:1]
    if not below or not _may_be_new_names(first, below, table):
        return False
    if any(_is_new_column(at, below, table) for at, cell in enumerate(first) if cell):
        return True
    records = [row for row in table if filled(row) > 1][1:][-_RECORDS_COMPARED:]
    names = _unlike(first, below) | _unlike(first, records)
    if stands_apart:
        return len(names) > 1 or any("number" in _kinds(below, at) | _kinds(records, at) for at in names)
    are_years = all(_kind(first[at]) == "year" for at in names)
    return len(names) > 1 and (are_years or any(_differ(at, below, records) for at in range(len(first))))


def _may_be_new_names(row: Row, below: Rows, table: Rows) -> bool:
    if "number" in map(_kind, row) or comes_again(row, below) or not is_header(row, below):
        return False
    # A repeated header may add "(continued)" to its first name.
    return _words(row) not in map(_words, table) and not any(
        filled(row) > 2 and row[1:] == one[1:] for one in table
    )


def _words(row: Row) -> list[str]:
    return [cell.casefold() for cell in row if cell]


def _is_new_column(at: int, below: Rows, table: Rows) -> bool:
    return not any(row[at] for row in table) and any(row[at] for row in below)


def _unlike(row: Row, others: Rows) -> set[int]:
    """The cells that are of another kind than any value in their columns."""
    columns = {at: _kinds(others, at) for at, cell in enumerate(row) if not is_missing(cell)}
    return {at for at, kinds in columns.items() if kinds and _kind(row[at]) not in kinds}


def _differ(at: int, rows: Rows, others: Rows) -> bool:
    one, other = _kinds(rows, at), _kinds(others, at)
    return bool(one and other) and one.isdisjoint(other) and one | other != {"year", "number"}


def _kinds(rows: Rows, at: int) -> set[str]:
    return set(map(_kind, values_in_column(rows, at)))


def _kind(cell: str) -> str:
    """A figure with a unit, such as "5 km", may be a column's name."""
    kind = cell_kind(cell)
    return "quantity" if kind == "number" and has_letters(cell) else kind
