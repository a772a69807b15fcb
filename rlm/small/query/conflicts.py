"""Two conditions that no row can meet together, as in `age < 30 AND age > 40`."""

from itertools import combinations

from sqlglot import exp

from rlm.small.query.parsed import Query, conditions_of


def meet_in_different_rows(query: Query) -> None:
    """They ask for what has a row of each kind: a town with both young and old members."""
    tree = query.tree
    if not isinstance(tree, exp.Select) or len(tree.selects) != 1:
        return
    selected, group = query.place_of(tree.selects[0]), tree.args.get("group")
    pairs = [pair for pair in combinations(conditions_of(tree), 2) if _exclude_each_other(query, *pair)]
    if not selected or len(pairs) != 1 or selected == query.place_of(pairs[0][0].this):
        return
    if not group:
        tree.group_by(tree.selects[0].copy(), copy=False)
    [(one, other)] = pairs
    query.assumptions.append(
        f"No row can have both {one.sql('sqlite')} and {other.sql('sqlite')}, "
        f'so each "{selected[1].header}" needs a row of either kind.'
    )
    rest = [each for each in conditions_of(tree) if each is not one and each is not other]
    tree.where(*rest, exp.or_(one, other), append=False, copy=False)
    tree.having(exp.Max(this=one.copy()), exp.Max(this=other.copy()), copy=False)


def _exclude_each_other(query: Query, one: exp.Expr, other: exp.Expr) -> bool:
    place = query.place_of(one.this)
    if not place or place != query.place_of(other.this) or one.this.table != other.this.table:
        return False
    if not all(isinstance(each.expression, exp.Literal) for each in (one, other)):
        return False
    if isinstance(one, exp.EQ) and isinstance(other, exp.EQ):
        return one.expression.name.casefold() != other.expression.name.casefold()
    below, above = (one, other) if isinstance(one, exp.LT | exp.LTE) else (other, one)
    if not isinstance(below, exp.LT | exp.LTE) or not isinstance(above, exp.GT | exp.GTE):
        return False
    is_numeric = below.expression.is_number and above.expression.is_number
    return bool(is_numeric and below.expression.to_py() < above.expression.to_py())
