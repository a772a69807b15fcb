"""Rewrites what SQLite would refuse, where only one thing can be meant."""

from sqlglot import exp

_PERIODS = {
    "year": "%Y",
    "month": "%Y-%m",
    "day": "%Y-%m-%d",
    "hour": "%Y-%m-%d %H:00",
    "minute": "%Y-%m-%d %H:%M",
}


def as_sqlite_functions(tree: exp.Query) -> None:
    # The parser would write it out as a function that SQLite lacks.
    for median in list(tree.find_all(exp.Median)):
        median.replace(exp.Anonymous(this="MEDIAN", expressions=[median.this]))
    for part in list(tree.find_all(exp.Extract)):
        part.replace(exp.Anonymous(this=part.name, expressions=[part.expression]))
    for period in list(tree.find_all(exp.DateTrunc, exp.TimestampTrunc)):
        if form := _PERIODS.get(period.text("unit").lower()):
            period.replace(
                exp.Anonymous(this="strftime", expressions=[exp.Literal.string(form), period.this])
            )


def mend_aggregates(tree: exp.Query) -> None:
    _lift_aggregates(tree)
    _rank_groups(tree)
    for select in tree.find_all(exp.Select):
        _group_what_is_ranked(select)


def _group_what_is_ranked(select: exp.Select) -> None:
    """`SELECT x ... ORDER BY COUNT(*)` needs `GROUP BY x`."""
    order = select.args.get("order")
    if order and order.find(exp.AggFunc) and not select.args.get("group"):
        keys = [each.unalias().copy() for each in select.selects if not each.find(exp.AggFunc, exp.Star)]
        select.group_by(*keys, copy=False)


def _lift_aggregates(tree: exp.Query) -> None:
    """`WHERE x = MAX(x)` becomes `WHERE x = (SELECT MAX(x) FROM the same table)`."""
    for aggregate in list(tree.find_all(exp.Max, exp.Min, exp.Avg)):
        clause, select = aggregate.find_ancestor(exp.Where, exp.Select), aggregate.parent_select
        if not select or not isinstance(clause, exp.Where) or aggregate.expressions:
            continue
        if (table := select.args.get("from_")) and not select.args.get("joins"):
            aggregate.replace(exp.Select(expressions=[aggregate.copy()], from_=table.copy()).subquery())


def _rank_groups(tree: exp.Query) -> None:
    """`HAVING COUNT(*) = (SELECT MAX(COUNT(*)) ...)`, which SQLite refuses, means the top group."""
    having = tree.args.get("having")
    if not isinstance(tree, exp.Select) or not having or not isinstance(having.this, exp.EQ):
        return
    extreme = having.this.expression.find(exp.Max, exp.Min)
    if extreme and isinstance(extreme.this, exp.AggFunc):
        tree.set("having", None)
        order = exp.Ordered(this=having.this.this, desc=isinstance(extreme, exp.Max))
        tree.order_by(order, append=False, copy=False).limit(1, copy=False)
