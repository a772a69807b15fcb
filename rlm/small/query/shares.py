"""A share, written as a query for the whole and then one for the part.

In a single query, a small model mostly gives the whole's conditions to the part, or the part's to both.
"""

import re
from collections.abc import Callable, Iterator

import sqlglot
from sqlglot import exp

from rlm.small.query.doubts import count_of_one_row
from rlm.small.query.mends.operands import mend_divisions
from rlm.small.query.parsed import Query

_LABEL = re.compile(r"^(Whole|Part|Result):", re.MULTILINE)
_PERCENT = "100.0 * part / whole"


def share_in(reply: str, mended: Callable[[str], Query]) -> Query | None:
    """Both as one query. None if the reply lacks one of them. Raises ValueError if they give no share."""
    pieces = _LABEL.split(reply)
    texts = {
        label: text.strip().partition("\n\n")[0]
        for label, text in zip(pieces[1::2], pieces[2::2], strict=True)
    }
    if "Whole" not in texts or "Part" not in texts:
        return None
    part, whole = mended(texts["Part"]), mended(texts["Whole"])
    if part.text == whole.text:
        raise ValueError("the query for the part is that for the whole")
    query = _with_findings_of(_formula(texts.get("Result", _PERCENT)), part, whole)
    if query.missing:
        return query
    query.doubts = [*_doubts(part, whole), *count_of_one_row(part)]
    totals = {"part": _total(part), "whole": _total(whole)}
    for side in (part, whole):
        for column in side.tree.find_all(exp.Column):
            if ref := side.ref_of(column):
                query.bound(column, *ref)
    for name in list(query.tree.find_all(exp.Column)):
        name.replace(totals[name.name.lower()].subquery())
    return query


def _formula(text: str) -> exp.Select:
    try:
        formula = exp.select(text, dialect="sqlite")
    except sqlglot.errors.SqlglotError:
        formula = exp.Select()
    if {each.name.lower() for each in formula.find_all(exp.Column)} != {"part", "whole"}:
        raise ValueError("the result is not calculated from the part and the whole")
    mend_divisions(formula)
    return formula


def _with_findings_of(formula: exp.Select, part: Query, whole: Query) -> Query:
    sources = list(dict.fromkeys([*part.sources, *whole.sources]))
    if len({source.name for source in sources}) < len(sources):
        raise ValueError("the part and the whole need different tables of one name")
    if part.labelling and whole.labelling and part.labelling[:4] != whole.labelling[:4]:
        raise ValueError("the part and the whole need different labels")
    return Query(
        formula,
        sources,
        missing=part.missing + whole.missing,
        unmatched=part.unmatched + whole.unmatched,
        ruled_out=part.ruled_out,
        lacking=part.lacking + whole.lacking,
        assumptions=list(dict.fromkeys(part.assumptions + whole.assumptions)),
        converted=part.converted | whole.converted,
        labelling=whole.labelling or part.labelling,
    )


def _total(side: Query) -> exp.Query:
    """Its query, or the sum of its rows if it may give several. SQLite would take only the first."""
    measure = side.selected[0]
    ref = side.ref_of_extreme(measure)
    if len(side.selected) > 1 or (ref and ref.field.type != "number"):
        raise ValueError("the part and the whole each have to be one number")
    if isinstance(side.tree, exp.Select) and measure.find(exp.AggFunc) and not side.tree.args.get("group"):
        return side.tree
    name = side.tree.selects[0].alias or "figure"
    side.tree.selects[0].replace(measure.as_(name))
    return exp.select(exp.Sum(this=exp.column(name))).from_(side.tree.subquery(copy=False), copy=False)


def _doubts(part: Query, whole: Query) -> Iterator[str]:
    if _aggregates(part) != _aggregates(whole) or part.sources != whole.sources:
        yield "The part and the whole are not measured alike."
    own, shared = _tested(part), _tested(whole)
    for tested in sorted(shared.keys() - own.keys())[:1]:
        yield f"The whole has a condition on {tested}, and the part has none."
    if len(further := sorted({own[tested] for tested in own.keys() - shared.keys()})) > 1:
        names = " and ".join(f'"{header}"' for header in further)
        yield f"Only the part has conditions on {names}. One of them may be meant for the whole too."


def _aggregates(side: Query) -> set[str]:
    """A plain column counts as its sum."""
    return {each.key for each in side.selected[0].find_all(exp.AggFunc, exp.Distinct)} or {"sum"}


def _tested(side: Query) -> dict[str, str]:
    """What its conditions test, such as `year(day)`, each with its column's header."""
    where = side.tree.args.get("where")
    operands = [test.this for test in where.find_all(exp.Predicate)] if where else []
    refs = {operand.sql("sqlite"): side.ref_of(operand.find(exp.Column)) for operand in operands}
    return {operand: ref.field.header for operand, ref in refs.items() if ref}
