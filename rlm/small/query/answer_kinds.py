"""The kind of answer that a question asks for. A model tells that far more surely than it writes a query."""

import re
from typing import Literal, get_args

from pydantic import JsonValue
from sqlglot import exp

from rlm.small.follow_ups import with_subject
from rlm.small.query.parsed import Query
from rlm.small.trials import Trials

# "yes" stands for a yes or a no, "list" for several names, and "figures" for several numbers.
Kind = Literal["yes", "number", "name", "date", "list", "figures", "table"]
# The kinds that ask which rows or groups, and not what they measure.
_NAMING: tuple[Kind, ...] = ("name", "date", "list")

# More than even odds, since an answer of another kind is no answer at all.
_SURE = 0.6
_SCHEMA_KINDS: dict[str, Kind] = {"boolean": "yes", "number": "number", "integer": "number"}


def kind_asked(trials: Trials) -> Kind | None:
    """None if the model is unsure."""
    job = trials.job
    if not trials.uses("answer_kind"):
        return None
    if job.schema:
        return _SCHEMA_KINDS.get(str(job.schema.get("type")))
    # By itself, "and in March?" sounds like a question of yes or no.
    odds = trials.choose("answer_kind", with_subject(job), get_args(Kind))
    kinds: tuple[Kind, ...] = get_args(Kind)
    kind = max(kinds, key=lambda each: odds.get(each, 0))
    # A yes or no need only be likeliest, since the general examples would answer it with a name or a count.
    return kind if odds.get(kind, 0) > (0 if kind == "yes" else _SURE) else None


def misfit(kind: Kind | None, value: JsonValue, query: Query) -> str | None:
    """What is amiss, if the result is of another kind."""
    if kind == "number" and isinstance(value, list):
        return "The question asks for one number, and the query gives several values."
    if kind == "number" and isinstance(value, str) and not re.search(r"\d", value):
        return "The question asks for a number, and the query gives a name."
    values = value if isinstance(value, list) else [value]
    if kind == "name" and all(type(each) in (int, float) for each in values) and _selects_measure(query):
        return "The question asks for a name, and the query gives a number."
    return None


def _selects_measure(query: Query) -> bool:
    """A room or an order may have a number for its name, but that is not summed or ranked by."""
    selected, order = query.tree.selects[0].unalias(), query.tree.args.get("order")
    return bool(selected.find(exp.AggFunc)) or bool(order and order.expressions[0].this == selected)


def select_name_alone(query: Query, kind: Kind | None) -> None:
    """Of a ranking, a model often selects the measure beside the name, or a group's total in its place."""
    tree = query.tree
    if kind not in _NAMING or not isinstance(tree, exp.Select) or tree.args.get("having"):
        return
    order, group = tree.args.get("order"), tree.args.get("group")
    if not order or len(order.expressions) != 1 or not tree.args.get("limit"):
        return
    *names, measure = tree.selects
    if not names and kind == "name" and group and measure.find(exp.AggFunc):
        names = group.expressions
    ranked = order.expressions[0]
    references = (measure.alias, str(len(tree.selects)), measure.unalias().sql())
    if len(names) != 1 or ranked.this.sql() not in references or not _is_number(measure, query):
        return
    # Asked when, the year that a row is ranked by may be the answer.
    is_meant = bool(group) if kind == "date" else _type_of(names[0], query) == "text"
    if is_meant:
        ranked.set("this", measure.unalias())
        tree.select(names[0].copy(), append=False, copy=False)


def _is_number(selected: exp.Expr, query: Query) -> bool:
    return bool(selected.find(exp.Count, exp.Sum, exp.Avg)) or any(
        _type_of(column, query) == "number" for column in selected.find_all(exp.Column)
    )


def _type_of(selected: exp.Expr, query: Query) -> str | None:
    place = query.place_of(selected.unalias())
    return place[1].type if place else None
