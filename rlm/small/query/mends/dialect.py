"""Rewrites what SQLite would refuse or misread, where only one thing can be meant."""

from sqlglot import exp

from rlm.small.query.parsed import BY_SIZE, call_of, conditions_of, is_not_null, results_of

_COMPARISONS = (exp.EQ, exp.NEQ, exp.In, *BY_SIZE, exp.Like)
_MIRRORED: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.EQ: exp.EQ,
    exp.NEQ: exp.NEQ,
    exp.GT: exp.LT,
    exp.GTE: exp.LTE,
    exp.LT: exp.GT,
    exp.LTE: exp.GTE,
}


def as_sqlite_functions(tree: exp.Query) -> None:
    # The parser would write these out as functions that SQLite lacks.
    for kind, name in ((exp.Median, "MEDIAN"), (exp.VariancePop, "VAR_POP")):
        for call in list(tree.find_all(kind)):
            call.replace(call_of(name, call.this))
    for ranked in list(tree.find_all(exp.WithinGroup)):
        order = ranked.find(exp.Ordered)
        if isinstance(ranked.this, exp.PercentileCont) and order and not order.args.get("desc"):
            ranked.replace(call_of("percentile_cont", order.this, ranked.this.this))


def put_constants_last(tree: exp.Query) -> None:
    """`5 < size` becomes `size > 5`, the only order that the checks of a comparison know."""
    for comparison in list(tree.find_all(*_MIRRORED)):
        constant, other = comparison.this, comparison.expression
        if (constant.is_number or constant.is_string) and isinstance(other, exp.Column | exp.AggFunc):
            comparison.replace(_MIRRORED[type(comparison)](this=other, expression=constant))


def with_comparison_inside(tree: exp.Query) -> exp.Query:
    """`SELECT (SELECT a FROM t) = 1` as `SELECT a = 1 FROM t`.

    SQLite would compare only the first of the inner rows, and hide it if the others differ.
    """
    if not isinstance(tree, exp.Select) or tree.args.get("from_") or tree.ctes or len(tree.selects) != 1:
        return tree
    comparison = tree.selects[0].unalias()
    if not isinstance(comparison, _COMPARISONS) or not isinstance(comparison.this, exp.Subquery):
        return tree
    inner = comparison.this.unnest()
    if not isinstance(inner, exp.Select) or len(inner.selects) != 1 or _refers_to_result(inner):
        return tree
    compared = inner.selects[0]
    comparison.set("this", exp.paren(compared) if isinstance(compared, exp.Binary) else compared)
    return inner.select(comparison, append=False)


def _refers_to_result(select: exp.Select) -> bool:
    """Whether the query would change with what it selects, as GROUP BY 1 does."""
    keys = [key for clause in select.find_all(exp.Group, exp.Ordered) for key in clause.iter_expressions()]
    return bool(select.selects[0].alias) or any(key.is_number for key in keys)


def join_each_table_once(tree: exp.Query) -> None:
    """`FROM a JOIN b ON x JOIN a ON y` becomes `FROM a JOIN b ON x WHERE y`."""
    for select in tree.find_all(exp.Select):
        joins, start = select.args.get("joins", []), select.args.get("from_")
        if not start or any(join.side or not join.args.get("on") for join in joins):
            continue
        again = [join for join in joins if join.this == start.this]
        tied = {column.table for join in joins if join not in again for column in join.find_all(exp.Column)}
        # If other joins use it too, it plays two roles, such as home team and away team.
        if len(again) == 1 and tied.isdisjoint(("", start.this.alias_or_name)):
            select.where(again[0].pop().args["on"], copy=False)


def compare_with_all_rows(tree: exp.Query) -> None:
    """`WHERE x = (SELECT y ...)` becomes `x IN (...)`. SQLite would take only the first inner row."""
    for comparison in list(tree.find_all(exp.EQ)):
        inner = comparison.expression
        is_condition = isinstance(comparison.find_ancestor(exp.Where, exp.Select), exp.Where)
        if not is_condition or not isinstance(inner, exp.Subquery) or not isinstance(inner.this, exp.Select):
            continue
        if isinstance(inner.selects[0], exp.Column) and not inner.this.find(exp.Limit, exp.Order, exp.Group):
            comparison.replace(exp.In(this=comparison.this, query=inner))


def compare_with_extremes(tree: exp.Query) -> None:
    """`x > ALL (SELECT y ...)` becomes `x > (SELECT MAX(y) ...)`. SQLite has neither ALL nor ANY."""
    for quantifier in list(tree.find_all(exp.All, exp.Any)):
        comparison, inner = quantifier.parent, quantifier.this.unnest()
        if not isinstance(comparison, BY_SIZE):
            continue
        if not isinstance(inner, exp.Select) or len(inner.selects) > 1 or _refers_to_result(inner):
            continue
        is_highest = isinstance(comparison, exp.GT | exp.GTE) == isinstance(quantifier, exp.All)
        quantifier.replace(_over_result(inner, exp.Max if is_highest else exp.Min).subquery())
        if isinstance(quantifier, exp.All):
            # Over no rows, MAX is NULL, but ALL holds for any value.
            either = exp.Coalesce(expressions=[is_not_null(comparison.this)])
            comparison.replace(either)
            either.set("this", comparison)


def _over_result(select: exp.Select, aggregate: type[exp.AggFunc]) -> exp.Select:
    """The aggregate of the one column that a query gives."""
    rows = select.select(select.selects[0].as_("picked_value"), append=False)
    return exp.select(aggregate(this=exp.column("picked_value"))).from_(rows.subquery())


def with_limit_inside(tree: exp.Query) -> exp.Query | None:
    """`SELECT AVG(fee) ... ORDER BY day LIMIT 5` means five fees. SQLite would take all, and cut nothing."""
    order, limit = tree.args.get("order"), tree.args.get("limit")
    if not isinstance(tree, exp.Select) or not order or not isinstance(limit, exp.Limit):
        return None
    if tree.args.get("group") or tree.args.get("having") or len(tree.selects) > 1:
        return None
    total, ranked = tree.selects[0].unalias(), order.expressions[0].this
    if not isinstance(total, exp.Min | exp.Max | exp.Sum | exp.Avg) or total.expressions:
        return None
    if not isinstance(ranked, exp.Column) or not isinstance(total.this, exp.Column):
        return None
    if ranked.name.lower() == tree.selects[0].alias.lower():
        return None
    rows = tree.select(total.this, append=False)
    if limit.expression.name != "1":
        return _over_result(rows, type(total))
    # With LIMIT 1, a sum or mean is of all rows, and so is MAX(x) ordered by x itself.
    is_redundant = isinstance(total, exp.Sum | exp.Avg) or ranked.name.lower() == total.this.name.lower()
    return None if is_redundant else rows


def mend_aggregates(tree: exp.Query) -> None:
    for count in list(tree.find_all(exp.Count)):
        # COUNT(a = 1) would count the rows where it is false too.
        if isinstance(count.this, exp.Predicate):
            count.set("this", exp.case().when(count.this, exp.Literal.number(1)))
        elif {each.sql() for each in results_of(count.this)} == {"0", "1"}:
            count.replace(exp.Sum(this=count.this))
    _lift_aggregates(tree)
    _rank_groups(tree)
    for select in tree.find_all(exp.Select):
        _move_totals_to_having(select)
        _group_what_is_ranked(select)


def _move_totals_to_having(select: exp.Select) -> None:
    """`WHERE COUNT(*) > 1`, which SQLite refuses, is a condition on the groups of what is selected."""
    if select.selects[0].find(exp.AggFunc, exp.Star):
        return
    parts = conditions_of(select)
    comparisons = [part for part in parts if isinstance(part, _COMPARISONS)]
    totals = [part for part in comparisons if isinstance(part.this, exp.Count | exp.Sum)]
    # After a join, no group is left for those that have a count of 0.
    only_lower_bounds = all(isinstance(each, exp.GT | exp.GTE) for each in totals)
    if not totals or (select.args.get("joins") and not only_lower_bounds):
        return
    others = [part for part in parts if all(part is not each for each in totals)]
    select.set("where", exp.Where(this=exp.and_(*others, copy=False)) if others else None)
    select.having(*totals, copy=False)
    if not select.args.get("group"):
        _group_by_selected(select)


def _group_by_selected(select: exp.Select) -> None:
    keys = [each.unalias().copy() for each in select.selects if not each.find(exp.AggFunc, exp.Star)]
    select.group_by(*keys, copy=False)


def _group_what_is_ranked(select: exp.Select) -> None:
    """`SELECT x ... ORDER BY COUNT(*)` needs `GROUP BY x`."""
    order = select.args.get("order")
    calls = order.find_all(exp.AggFunc) if order and not select.args.get("group") else ()
    if any(call.find_ancestor(exp.Select, exp.Window) is select and not call.expressions for call in calls):
        _group_by_selected(select)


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
