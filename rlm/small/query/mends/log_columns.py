"""A query over a log gets the columns of the messages that it picks, and the rows that have them."""

from collections.abc import Sequence

from sqlglot import exp

from rlm.small.query.mends.log_patterns import is_of_own_table, only_column_like, picked_rows
from rlm.small.query.parsed import Query, identifier, is_not_null
from rlm.small.query.tables.sources import ColumnRef, Field, TableSource


def mend_log_columns(query: Query) -> None:
    """Replace a column that the picked messages lack by the one of theirs that has the same values."""
    for select in query.tree.find_all(exp.Select):
        source, rows = picked_rows(select, query)
        if not source or not rows:
            continue
        for column in select.find_all(exp.Column):
            ref = query.ref_of(column)
            if ref and is_of_own_table(column, select) and not isinstance(column.parent, exp.Is):
                _mend_column(column, ref.field, source, rows, query)


def _mend_column(
    column: exp.Column, field: Field, source: TableSource, rows: Sequence[int], query: Query
) -> None:
    if source.is_usual(field) or source.is_filled(field, rows):
        return
    if own := only_column_like(field, source, rows):
        column.set("this", identifier(own.name))
        query.refs[column.meta["ref"]] = ColumnRef(source, own)
    elif column.find_ancestor(exp.Or) or len(source.sampled_rows) < len(source.store.lines()):
        query.lacking.append(field.header)
    else:
        raise ValueError(f'the messages that the query picks have no "{field.header}"')


def leave_out_entries_without(query: Query) -> None:
    """Add `x IS NOT NULL` to `SELECT x`, where only some kinds of message have an x."""
    tree = query.tree
    if not isinstance(tree, exp.Select) or len(tree.selects) != 1 or tree.args.get("group"):
        return
    column = query.selected[0]
    ref = query.ref_of(column)
    if not ref or not ref.source.templates or tree.find(exp.Is, exp.AggFunc):
        return
    source, field = ref
    if not source.is_usual(field):
        _, rows = picked_rows(tree, query)
        if not rows or not all(source.is_filled(field, [row]) for row in rows):
            tree.where(is_not_null(column), copy=False)
