"""Two conditions that no row can meet together. A small model writes AND or OR, whichever is meant."""

from collections.abc import Callable
from itertools import combinations

from sqlglot import exp

from rlm.small.query.parsed import Query, conditions_of
from rlm.small.trials import Trials

_SURE = 0.65

Pair = tuple[exp.Expr, exp.Expr]


def needs_both(trials: Trials) -> bool:
    """Whether the question asks for what has a row of each kind, as a town with young and old members has."""
    odds = trials.choose("both_or_either", trials.job.question, ["INTERSECT", "UNION"])
    return odds.get("INTERSECT", 0) >= _SURE


def meet_in_different_rows(query: Query, is_meant: Callable[[], bool]) -> None:
    """If `is_meant`, `WHERE a AND b` becomes `WHERE a OR b GROUP BY who HAVING MAX(a) AND MAX(b)`.

    That finds who bought both tea and jam, where a is `item = 'tea'` and b is `item = 'jam'`.
    """
    tree = query.tree
    if not isinstance(tree, exp.Select) or len(tree.selects) != 1 or tree.args.get("limit"):
        return
    selected, conditions = query.ref_of(tree.selects[0]), conditions_of(tree)
    options = _exclusive_pairs(query, conditions)
    if not selected or len(options) != 1:
        return
    [((one, other), written)] = options
    # A name that stands in one row cannot have two kinds of row.
    is_single = selected.field.has_each_value_once and not tree.args.get("joins")
    if is_single or selected == query.ref_of(one.this) or not is_meant():
        return
    kinds = f"one with {one.sql('sqlite')} and one with {other.sql('sqlite')}"
    query.assumptions.append(f'Each "{selected.field.header}" was taken to need two rows: {kinds}.')
    rest = [each for each in conditions if all(each is not own for own in written)]
    tree.where(*rest, exp.or_(one, other), append=False, copy=False)
    if not tree.args.get("group"):
        tree.group_by(tree.selects[0].copy(), copy=False)
    # HAVING COUNT(*) = 2 is the model's attempt at this. Two rows of one kind pass it, so it goes.
    having = tree.args.get("having")
    is_try = having is not None and having.this.sql() in ("COUNT(*) = 2", "COUNT(*) > 1")
    tree.having(exp.Max(this=one.copy()), exp.Max(this=other.copy()), append=not is_try, copy=False)


def _exclusive_pairs(query: Query, conditions: list[exp.Expr]) -> list[tuple[Pair, list[exp.Expr]]]:
    """Pairs of tests that no row can pass together, each with the conditions that it was written as."""
    options = [(pair, list(pair)) for pair in combinations(conditions, 2)]
    options += [(pair, [each]) for each in conditions if (pair := _alternatives(each))]
    return [(pair, written) for pair, written in options if _exclude_each_other(query, *pair)]


def _alternatives(condition: exp.Expr) -> Pair | None:
    condition = condition.unnest()
    if isinstance(condition, exp.Or):
        return condition.this.unnest(), condition.expression.unnest()
    if isinstance(condition, exp.In) and len(condition.expressions) == 2 and not condition.args.get("negate"):
        return condition.this.eq(condition.expressions[0]), condition.this.eq(condition.expressions[1])
    return None


def _exclude_each_other(query: Query, one: exp.Expr, other: exp.Expr) -> bool:
    ref = query.ref_of(one.this)
    if not ref or ref != query.ref_of(other.this) or one.this.table != other.this.table:
        return False
    if not all(isinstance(each.expression, exp.Literal) for each in (one, other)):
        return False
    if isinstance(one, exp.EQ) and isinstance(other, exp.EQ):
        return bool(one.expression.name.casefold() != other.expression.name.casefold())
    below, above = (one, other) if isinstance(one, exp.LT | exp.LTE) else (other, one)
    if not isinstance(below, exp.LT | exp.LTE) or not isinstance(above, exp.GT | exp.GTE):
        return False
    is_numeric = below.expression.is_number and above.expression.is_number
    return bool(is_numeric and below.expression.to_py() < above.expression.to_py())
