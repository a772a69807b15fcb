"""LABEL(column, 'a', 'b') in a query: it becomes a column, which a model fills before the query runs."""

from sqlglot import exp

from rlm.small.query.parsed import Labelling, Query, conditions_of, is_not_null
from rlm.small.query.tables.sources import ColumnRef


def asks_for_labels(reply: str) -> bool:
    return "LABEL(" in reply.upper()


def label_calls(tree: exp.Expr) -> list[exp.Anonymous]:
    return [each for each in tree.find_all(exp.Anonymous) if each.name.upper() == "LABEL"]


def take_labels(query: Query) -> None:
    """Raises ValueError if the labels cannot be what the query takes them for."""
    if not (calls := label_calls(query.tree)):
        return
    column, ref, labels = _arguments(calls, query)
    sought = {call: _sought(call, labels) for call in calls}
    if {each for call in calls if call.find_ancestor(exp.Where) for each in sought[call]} == {*labels}:
        # With only the wanted labels to choose from, every item would get one of them.
        labels.append("something else")
    name = "model_label" if any("label" in source.fields for source in query.sources) else "label"
    source, field = ref
    select = query.tree if all(call.parent_select is query.tree for call in calls) else None
    for call in calls:
        call.replace(exp.column(name))
    items = _items_to_label(select, column, query) if isinstance(select, exp.Select) else None
    query.labelling = Labelling(source, field, labels, name, items)
    if empty := len(source.store.lines()) - field.values.total():
        query.assumptions.append(f'Rows with no "{field.header}" have no label: {empty:,} in all.')
        # Those rows would form a group of their own.
        if isinstance(select, exp.Select) and not all(sought.values()):
            select.where(is_not_null(column), copy=False)


def _arguments(calls: list[exp.Anonymous], query: Query) -> tuple[exp.Expr, ColumnRef, list[str]]:
    """The column and the labels, which all calls have to share."""
    column, labels = next(iter(calls[0].expressions), None), _labels(calls[0])
    ref = query.ref_of(column)
    is_alike = all(
        ref == query.ref_of(call.find(exp.Column)) and {*labels} == {*_labels(call)} for call in calls
    )
    if not column or not ref or ref.field.type != "text" or len(labels) < 2 or not is_alike:
        raise ValueError("LABEL takes one column of text and one set of labels")
    return column, ref, labels


def _labels(call: exp.Anonymous) -> list[str]:
    labels = list(dict.fromkeys(each.name for each in call.expressions[1:] if each.is_string))
    return [labels[0], f"not {labels[0]}"] if len(labels) == 1 else labels


def _sought(call: exp.Anonymous, labels: list[str]) -> list[str]:
    """The labels that its result is compared with."""
    parent, known = call.parent, {label.lower(): label for label in labels}
    if not isinstance(parent, exp.Predicate | exp.Where | exp.Connector | exp.Not | exp.Sum | exp.Avg):
        return []
    others = [each for each in parent.iter_expressions() if each != call and each != exp.null()]
    constants = [each.name.lower() for each in others]
    is_equality = isinstance(parent, exp.EQ | exp.NEQ | exp.In | exp.Is | exp.Like)
    if not is_equality or not known.keys() >= set(constants):
        raise ValueError("the result of LABEL can only be compared with one of its labels")
    return [known[each] for each in constants]


def _items_to_label(select: exp.Select, column: exp.Expr, query: Query) -> exp.Select | None:
    """The column in the rows that pass the other conditions, since only those need a label."""
    plain = [each for each in conditions_of(select) if all(map(query.ref_of, each.find_all(exp.Column)))]
    joins = select.args.get("joins") or []
    if (
        select.ctes
        or not plain
        or not all(query.ref_of(each) for join in joins for each in join.find_all(exp.Column))
    ):
        return None
    items = exp.Select(expressions=[column.copy()], from_=select.args["from_"].copy())
    items.set("joins", [join.copy() for join in joins])
    return items.where(*plain)
