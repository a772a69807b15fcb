"""Queries each side's figure as a question of its own."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from pydantic import JsonValue
from sqlglot import exp

from rlm.job.job import Conversation
from rlm.small.candidates import Candidate, representative, vote_among
from rlm.small.comparing.plan import Side
from rlm.small.matching import Question
from rlm.small.query.doubts import currency_warnings
from rlm.small.query.parsed import Query, conditions_of
from rlm.small.query.program import made_tables, sql_call
from rlm.small.query.tables.sources import TableSource
from rlm.small.query.writer import QueryWriter
from rlm.small.trials import Trials

_NUMBER = {"type": "number"}


class Figure(NamedTuple):
    name: str
    value: float
    query: Query
    warnings: list[str]
    # The first and the last date of its rows, if its query picks them by one column of dates.
    dates: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.name} ({round(self.value, 4):,})"


def figures_of(trials: Trials, tables: Sequence[TableSource], sides: Sequence[Side]) -> list[Figure]:
    """Raises ValueError if one has none, or if they cannot be compared.

    The other sides follow up the first, so that their queries are alike.
    """
    figures: list[Figure] = []
    conversation = trials.job.conversation
    for side in sides:
        found = _agreed(trials.about(side.question, _NUMBER, conversation), tables)
        if not found or not found.query or not isinstance(value := _unrounded(trials, found), int | float):
            raise ValueError(f'No figure was found for "{side.name}".')
        if not figures:
            asked = side.question
            conversation = Conversation(exchanges=[(asked, None)], queries={asked: found.reply})
        figures.append(Figure(side.name, value, found.query, [*found.warnings, *found.doubts]))
    if len({figure.query.text for figure in figures}) < len(figures):
        raise ValueError("The query is the same for two of the things compared.")
    if len({_aggregates(figure.query) for figure in figures}) > 1:
        raise ValueError("The queries measure the things compared in different ways.")
    if any(_has_further_condition(one.query, other.query) for one, other in permutations(figures, 2)):
        raise ValueError("One query has a condition that the other lacks.")
    return figures


def _has_further_condition(one: Query, other: Query) -> bool:
    """As in "tea in May" against "jam". "Tea in May" against all of May is a part against the whole."""
    own, theirs = _conditions(one), _conditions(other)
    return not theirs <= own and _columns(*theirs) < _columns(*own)


def _conditions(query: Query) -> set[exp.Expr]:
    return {test for select in query.tree.find_all(exp.Select) for test in conditions_of(select)}


def _unrounded(trials: Trials, found: Candidate) -> JsonValue:
    """Its value, once ROUND is taken out of its query. Rounded, 12.6 and 12.4 would differ by 1."""
    if not found.query or found.query.decimals is None:
        return found.value
    rounding = found.query.selected[0]
    rounding.replace(rounding.this)
    return trials.run(Candidate(found.way, found.reply), f"FINAL({value_of(found.query)})").value


def with_dates(trials: Trials, figures: Sequence[Figure]) -> list[Figure]:
    """It takes a further query for each, so it is only for figures whose order in time matters."""
    return [figure._replace(dates=_dates(trials, figure.query)) for figure in figures]


def _dates(trials: Trials, query: Query) -> list[str]:
    tree = query.tree
    if not isinstance(tree, exp.Select):
        return []
    tested = (column for test in conditions_of(tree) for column in test.find_all(exp.Column))
    dates = [column for column in tested if (ref := query.ref_of(column)) and ref.field.type == "date"]
    if len({query.ref_of(column) for column in dates}) != 1:
        return []
    span = tree.select(exp.Min(this=dates[0].copy()), exp.Max(this=dates[0].copy()), append=False)
    code = f"FINAL(list({sql_call(span.sql('sqlite'), made_tables(query))}[0].values()))"
    found = trials.run(Candidate("dates", ""), code).value
    return list(map(str, found)) if isinstance(found, list) and all(found) else []


def value_of(query: Query) -> str:
    """The expression for its result in a cell."""
    return f"{sql_call(query.text, made_tables(query))}.value()"


def _agreed(trials: Trials, tables: Sequence[TableSource]) -> Candidate | None:
    # Labelling takes minutes, which is too long to do for each side.
    rounds = QueryWriter(trials, tables, may_label=False).rounds()
    for vote in filter(None, map(vote_among, rounds)):
        if vote.share >= trials.job.caller.profile.agreement:
            leader = representative(vote.group)
            return None if leader.hold_reason or leader.ends_in_tie else leader
    return None


def warnings_about(figures: Sequence[Figure]) -> list[str]:
    warnings = [each for figure in figures for each in (*figure.warnings, *currency_warnings(figure.query))]
    if not _differ_in_one_thing([figure.query for figure in figures]):
        warnings.append("The queries do not pick and measure their rows alike.")
    return list(dict.fromkeys(warnings))


def _differ_in_one_thing(queries: Sequence[Query]) -> bool:
    """Either in the column that they measure, or in the values that their conditions seek."""
    conditions = [query.tree.args.get("where") or exp.true() for query in queries]
    if len(set(conditions)) == 1:
        return True
    measures = [query.selected[0] for query in queries]
    return all(len(set(map(_columns, parts))) == 1 for parts in (conditions, measures))


def _columns(*parts: exp.Expr) -> frozenset[str]:
    return frozenset(column.name for part in parts for column in part.find_all(exp.Column))


def _aggregates(query: Query) -> frozenset[str]:
    return frozenset(each.key for each in query.tree.find_all(exp.AggFunc))


def as_in_files(figures: Sequence[Figure]) -> list[Figure]:
    """The figures, each named by the cell that only its query seeks, if there is one."""
    sought = [_cells_sought(figure.query) for figure in figures]
    own = [cells - set.intersection(*sought) for cells in sought]
    if any(len(cells) != 1 for cells in own) or len(set.union(*own)) < len(figures):
        return list(figures)
    named = [figure._replace(name=cell) for figure, [cell] in zip(figures, own, strict=True)]
    # A code, or the "Yes" of a column "smoker", is no name.
    are_names = all(Question(old.name).shared(new.name) for old, new in zip(figures, named, strict=True))
    return named if are_names else list(figures)


def _cells_sought(query: Query) -> set[str]:
    return {
        test.expression.name
        for test in query.tree.find_all(exp.EQ)
        if test.expression.is_string and (ref := query.ref_of(test.this)) and ref.field.type == "text"
    }
