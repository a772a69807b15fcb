"""No query compares the columns of a row, as "in which year was it highest?" has to. So they become rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from rlm.small.matching import NAMED_SHARE, Question, written_figures
from rlm.small.query.answer_kinds import kind_asked
from rlm.small.query.parsed import Query
from rlm.small.query.sources import TableSource
from rlm.small.trials import Trials
from rlm_tools.sql.database import DEFAULT_TABLE
from rlm_tools.tables.queries.turning import Periods, periods_among, rows_by_label, turned
from rlm_tools.tables.store import Computed, TableInfo

_TURNED_ROWS = 8
_LARGEST_BYTES = 5_000_000
_OTHER_SCALE = 100
_BY_SIZE = (exp.GT, exp.GTE, exp.LT, exp.LTE)


class Turned(NamedTuple):
    """`is_asked_for` says that the question asks which periods, how many, or for a figure for each."""

    source: TableSource
    is_asked_for: bool


def table_by_period(trials: Trials, sources: Sequence[TableSource]) -> Turned | None:
    """None if the question names no row, or names the columns that it needs."""
    if not trials.uses("periods"):
        return None
    question = Question(trials.job.question)
    options = list(filter(None, (_turned(source, question) for source in sources)))
    if not options:
        return None
    _, periods, source = max(options, key=lambda option: option[0])
    names_some = any(question.fit(str(each)) == 1 for each in periods.by_head.values())
    if (kind := kind_asked(trials)) == "name":
        return None
    is_about_periods = (question.shared(periods.name) and not names_some) or kind == "date"
    return Turned(source, bool(is_about_periods)) if is_about_periods or not names_some else None


def _turned(source: TableSource, question: Question) -> tuple[float, Periods, TableSource] | None:
    """With the rows that the question names best, and how well it names the best of them."""
    store = source.store
    if store.info.is_log or store.info.size > _LARGEST_BYTES or not (periods := periods_among(store.names())):
        return None
    others = [each for each in source.fields.values() if each.header not in periods.by_head]
    # Turned, the table would lose the dates or figures that a question may ask for.
    if any(each.type == "date" or (each.type == "number" and question.fit(each.name)) for each in others):
        return None
    # Whoever names the column of the rows' names asks for one of them.
    labels = next((each for each in others if each.type == "text"), None)
    if not labels or question.fit(labels.name) == 1:
        return None
    rows = rows_by_label(store, periods)
    fits = {label: question.fit(label) * len(question.shared(label)) for label in rows}
    if all(question.fit(label) < NAMED_SHARE for label in rows):
        return None
    # Rows that fit equally well are shown all or not at all, or a total would take in only some.
    too_little = max(sorted(fits.values(), reverse=True)[_TURNED_ROWS:], default=0)
    columns = turned(periods, {label: place for label, place in rows.items() if fits[label] > too_little})
    # A row without figures is a heading.
    columns = {name: values for name, values in columns.items() if any(each is not None for each in values)}
    if len(columns) == 1:
        return None
    shown = Computed(TableInfo(DEFAULT_TABLE), columns, [[1]] * len(periods.by_head))
    return max(fits.values()), periods, TableSource(DEFAULT_TABLE, shown, turned_from=store.info.name)


def other_scale(query: Query, question: str) -> str | None:
    """A report may say pages away that it is in thousands, and a model multiplies "5 million" out."""
    for comparison in query.tree.find_all(*_BY_SIZE):
        place, bound = query.place_of(comparison.this), comparison.expression
        if place and place[0].turned_from and place[1].type == "number" and bound.is_number:
            largest = max(map(abs, place[1].sample))
            size = abs(bound.to_py())
            if size > _OTHER_SCALE * largest and size not in written_figures(question):
                return f'"{place[1].header}" is at most {largest:,}, so it may be in thousands or millions.'
    return None


def check_order_of_periods(query: Query) -> None:
    """Raises ValueError if months or quarters would be ranked as text."""
    for node in query.tree.find_all(*_BY_SIZE, exp.Between, exp.Ordered, exp.Min, exp.Max):
        place = query.place_of(node.this)
        if place and place[0].turned_from and place[1].type == "text" and place[1].name != "year":
            raise ValueError(f"the query orders each {place[1].name} by its spelling")


def turn_only_rows_used(query: Query) -> None:
    """So that those alone are cited."""
    for at, source in enumerate(query.sources):
        if source.turned_from:
            used = {field.header for _, field in query.places.values()}
            labels = source.store.names()[1:]
            named = ", ".join(map(repr, [label for label in labels if label in used] or labels))
            query.sources[at] = replace(source, code=f"table({source.turned_from!r}).by_period({named})")
