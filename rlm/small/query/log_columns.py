"""A query over a log gets the columns of the messages that it picks, and the rows that have them."""

from collections.abc import Sequence

from sqlglot import exp

from rlm.small.query.log_patterns import picked_rows
from rlm.small.query.parsed import Query
from rlm.small.query.sources import Field, TableSource, quoted


def mend_log_columns(query: Query) -> None:
    """Replace a column that the picked messages lack by the one of theirs that has the same values."""
    for select in query.tree.find_all(exp.Select):
        source, rows = picked_rows(select, query)
        if not source or not rows:
            continue
        for column in select.find_all(exp.Column):
            place = query.place_of(column)
            if not place or column.parent_select is not select or isinstance(column.parent, exp.Is):
                continue
            field = place[1]
            if place[0] is not source or _is_filled(source, field, rows):
                continue
            alike = [each for each in source.fields.values() if _share_values(each, field)]
            own = [each for each in alike if _is_filled(source, each, rows)]
            if len(own) != 1:
                raise ValueError(f'the messages that the query picks have no "{field.header}"')
            column.set("this", exp.parse_identifier(quoted(own[0].name)))
            query.places[column.meta["place"]] = source, own[0]


def _is_filled(source: TableSource, field: Field, rows: Sequence[int]) -> bool:
    if field.store is source.store and field not in source.occasional_fields:
        return True
    cells = field.store.column(field.header).cells
    step = source.sample_step if field.store is source.store else 1
    return any(cells[row * step] for row in rows)


def _share_values(one: Field, other: Field) -> bool:
    few, many = sorted(
        ({str(value).strip("<>[]") for value in each.sample} for each in (one, other)), key=len
    )
    return one.type == other.type == "text" and len(few & many) > len(few) / 2


def leave_out_entries_without(query: Query) -> None:
    """Most entries have no value in a message's column, and whoever asks for it does not mean those."""
    tree = query.tree
    if not isinstance(tree, exp.Select) or len(tree.selects) != 1 or tree.args.get("group"):
        return
    column = tree.selects[0].unalias()
    place = query.place_of(column)
    if not place or not place[0].templates or tree.find(exp.Is, exp.AggFunc):
        return
    source, field = place
    if field.store is not source.store or field in source.occasional_fields:
        _, rows = picked_rows(tree, query)
        if not rows or not all(_is_filled(source, field, [row]) for row in rows):
            tree.where(column.copy().is_(exp.null()).not_(), copy=False)
