"""Whether the rows after an empty one begin another table, in a sheet or a delimited file."""

from rlm_tools.tables.columns import is_missing
from rlm_tools.tables.headers.kinds import (
    Row,
    Rows,
    cell_kind,
    comes_again,
    filled,
    has_letters,
    values_in_column,
)


def begins_table(block: Rows, table: Rows, least_names: int) -> bool:
    """`block` begins with its possible header, and `table` is the first rows of the table above.

    It takes a new column, or `least_names` cells that are unlike the values in their columns.
    """
    first, *below = block
    if "number" in map(_kind, first) or comes_again(first, below) or _repeats_a_header(first, table):
        return False
    if any(cell and not any(row[at] for row in table) for at, cell in enumerate(first)):
        return len(table) == 1 or bool(below)
    # The records are the last rows, whatever titles and levels stand above them.
    records = [row for row in table if filled(row) > 1][1:][-3:]
    return bool(below) and len(_unlike(first, below[:3]) | _unlike(first, records)) >= least_names


def _repeats_a_header(row: Row, table: Rows) -> bool:
    return _words(row) in map(_words, table[:3])


def _words(row: Row) -> list[str]:
    return [cell.casefold() for cell in row if cell]


def _unlike(row: Row, others: Rows) -> set[int]:
    """The cells that are of another kind than any value in their columns."""
    columns = {at: values_in_column(others, at) for at, cell in enumerate(row) if not is_missing(cell)}
    return {at for at, values in columns.items() if values and _kind(row[at]) not in map(_kind, values)}


def _kind(cell: str) -> str:
    """A figure with a unit, such as "5 km", may be a column's name."""
    kind = cell_kind(cell)
    return "quantity" if kind == "number" and has_letters(cell) else kind
