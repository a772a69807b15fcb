"""The kind of answer that a question asks for. A model tells that far more surely than it writes a query."""

import re
from typing import Literal, get_args

from pydantic import JsonValue
from sqlglot import exp

from rlm.prompts import render
from rlm.small.follow_ups import with_subject
from rlm.small.matching import YEARS
from rlm.small.query.parsed import Query, clauses_of
from rlm.small.trials import Trials

# "list" stands for several names, and "figures" for several numbers.
AnswerKind = Literal["yes or no", "number", "name", "date", "list", "figures", "table"]
# The kinds that ask which rows or groups, and not what they measure.
_NAMING: tuple[AnswerKind, ...] = ("name", "date", "list")

Comparison = Literal["difference", "change", "percent difference", "percent change", "ratio", "either"]
CALCULATIONS = (*get_args(Comparison), "share", "ranking", "yes or no", "other")

# More than even odds, since an answer of another kind is no answer at all.
_SURE = 0.6
# An average "per" something gets about even odds for "share".
_SURE_OF_SHARE = 0.65
# In GBNF: any reply but a query whose first column begins with COUNT, SUM or AVG.
_NO_FIGURE_FIRST = """root ::= "NONE" | ("PLOT " | "WITH " | "SELECT " first) .*
first ::= [^ CSA] | "C" ([^O] | "O" [^U]) | "S" ([^U] | "U" [^M]) | "A" [^V]"""
# A query that begins with an aggregate, or with arithmetic on subqueries.
ONE_FIGURE = 'root ::= "SELECT " ("SUM" | "COUNT" | "AVG" | "MIN" | "MAX" | "ABS")? "(" .*'
_SCHEMA_KINDS: dict[str, AnswerKind] = {"boolean": "yes or no", "number": "number", "integer": "number"}


def kind_asked(trials: Trials) -> AnswerKind | None:
    """None if the model is unsure."""
    job = trials.job
    if not trials.uses("answer_kind"):
        return None
    if job.schema:
        return _SCHEMA_KINDS.get(str(job.schema.get("type")))
    # By itself, "and in March?" sounds like a question of yes or no.
    case = render("small/answer_kind_case", question=with_subject(job))
    kinds: tuple[AnswerKind, ...] = get_args(AnswerKind)
    odds = trials.choose("answer_kind", case, kinds)
    kind = max(kinds, key=lambda each: odds.get(each, 0))
    return kind if odds.get(kind, 0) > _SURE else None


def calculation_odds(trials: Trials) -> dict[str, float]:
    """The model's odds for each of the `CALCULATIONS`."""
    return trials.choose("comparison_kind", trials.job.question, CALCULATIONS)


def asks_for_share(trials: Trials, kind: AnswerKind | None) -> bool:
    if not trials.uses("answer_kind") or not trials.uses("shares") or kind not in ("number", None):
        return False
    return calculation_odds(trials).get("share", 0) > _SURE_OF_SHARE


def grammar_for(kind: AnswerKind | None) -> str | None:
    """A grammar that keeps a query for a name from starting with a count, as a small model's often does."""
    return _NO_FIGURE_FIRST if kind == "name" else None


def misfit(kind: AnswerKind | None, value: JsonValue, query: Query) -> str | None:
    """What is amiss, if the result is of another kind."""
    if kind == "number" and isinstance(value, list) and not _is_one_named_figure(value):
        return "The question asks for one number, and the query gives several values."
    if kind == "number" and isinstance(value, str) and not re.search(r"\d", value):
        return "The question asks for a number, and the query gives a name."
    values = value if isinstance(value, list) else [value]
    are_figures = all(_is_figure(each) and each not in YEARS for each in values)
    if kind == "name" and are_figures and _selects_measure(query.tree):
        return "The question asks for a name, and the query gives a number."
    if kind == "name" and _lists_all_groups(query.tree) and len(values) > 1:
        return "The question asks for a name, and the query gives a figure for every group."
    return None


def _lists_all_groups(tree: exp.Query) -> bool:
    clauses = clauses_of(tree)
    has_figure = any(each.find(exp.AggFunc) for each in tree.selects[1:])
    return has_figure and "group" in clauses and not clauses & {"having", "limit"}


def _is_figure(value: JsonValue) -> bool:
    return type(value) in (int, float)


def _is_one_named_figure(rows: list[JsonValue]) -> bool:
    return len(rows) == 1 and isinstance(rows[0], dict) and sum(map(_is_figure, rows[0].values())) == 1


def _selects_measure(tree: exp.Query) -> bool:
    """Whether it selects an aggregate or what it ranks by, unlike a room's number, which is a name."""
    selected, order = tree.selects[0].unalias(), tree.args.get("order")
    if isinstance(selected, exp.Subquery) and isinstance(selected.this, exp.Query):
        return _selects_measure(selected.this)
    return bool(selected.find(exp.AggFunc)) or bool(order and order.expressions[0].this == selected)


def select_name_alone(query: Query, kind: AnswerKind | None) -> None:
    """Select only the name of a ranking, where a name is asked for.

    `SELECT town, SUM(fee) ... ORDER BY 2 LIMIT 1` becomes `SELECT town ... ORDER BY SUM(fee) LIMIT 1`.
    So does `SELECT SUM(fee) ... GROUP BY town`, if it is ranked in that way.
    """
    tree = query.tree
    if kind not in _NAMING or not isinstance(tree, exp.Select) or not _only_ranks_by_last_column(tree):
        return
    *names, measure = tree.selects
    group = tree.args.get("group")
    if not names and kind == "name" and group and measure.find(exp.AggFunc):
        names = group.expressions
    if len(names) != 1 or not _is_number(measure, query):
        return
    is_text = _type_of(names[0], query) == "text"
    # Asked when, the measure itself may be the answer, as in `SELECT name, year ... ORDER BY year`.
    if kind == "date" and (is_text or not group):
        return
    if is_text or kind == "date":
        tree.args["order"].expressions[0].set("this", measure.unalias())
        tree.select(names[0].copy(), append=False, copy=False)


def _only_ranks_by_last_column(select: exp.Select) -> bool:
    """Whether that column could be left out, and the same rows would be picked."""
    order, measure = select.args.get("order"), select.selects[-1]
    if not order or len(order.expressions) != 1 or not select.args.get("limit"):
        return False
    group = select.args.get("group")
    if select.args.get("distinct") and not group:
        return False
    position, ranked = str(len(select.selects)), order.expressions[0].this
    if group and any(key.sql() == position for key in group.expressions):
        return False
    aliased = [each for each in select.find_all(exp.Column) if each.name == measure.alias]
    if any(each is not ranked and each.find_ancestor(exp.Alias) is not measure for each in aliased):
        return False
    return ranked.sql() in (measure.alias, position, measure.unalias().sql())


def _is_number(selected: exp.Expr, query: Query) -> bool:
    if isinstance(selected.unalias(), exp.Case):
        return False
    columns = selected.find_all(exp.Column)
    is_total = bool(selected.find(exp.Count, exp.Sum, exp.Avg))
    return is_total or any(_type_of(each, query) == "number" for each in columns)


def _type_of(selected: exp.Expr, query: Query) -> str | None:
    ref = query.ref_of(selected.unalias())
    return ref.field.type if ref else None
