"""Turns a table with a column for each period into one with a row for each period.

SQL cannot rank the columns of a row, which "in which year was it highest?" would need.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from rlm.small.matching import NAMED_SHARE, Question, written_figures
from rlm.small.query.answer_kinds import kind_asked
from rlm.small.query.parsed import BY_SIZE, Query
from rlm.small.query.tables.sources import TableSource
from rlm.small.trials import Trials
from rlm_tools.sql.database import DEFAULT_TABLE
from rlm_tools.tables.operations.transposing import Periods, periods_among, rows_by_label, transposed
from rlm_tools.tables.store import ResultStore, TableInfo

_TRANSPOSED_ROWS = 8
_LARGEST_BYTES = 5_000_000
_OTHER_SCALE = 100


class Transposed(NamedTuple):
    """`is_asked_for` says that the question asks which periods, how many, or for a figure for each."""

    source: TableSource
    is_asked_for: bool


def table_by_period(trials: Trials, sources: Sequence[TableSource]) -> Transposed | None:
    """None if the question names no row, or names the columns that it needs."""
    if not trials.uses("periods"):
        return None
    question = Question(trials.job.question)
    # Of tables that have the same rows, the one that the question names comes first, and so is taken.
    sources = sorted(sources, key=lambda source: -len(question.shared(source.store.info.title)))
    options = list(filter(None, (_transposed(source, question) for source in sources)))
    if not options:
        return None
    _, periods, source = max(options, key=lambda option: option[0])
    names_some = any(question.fit(str(each)) == 1 for each in periods.by_head.values())
    if (kind := kind_asked(trials)) == "name":
        return None
    is_about_periods = (question.shared(periods.name) and not names_some) or kind == "date"
    return Transposed(source, bool(is_about_periods)) if is_about_periods or not names_some else None


def _transposed(source: TableSource, question: Question) -> tuple[float, Periods, TableSource] | None:
    """How well the question names a row, the periods, and the best-named rows as a transposed table."""
    store = source.store
    if store.info.is_log or store.info.size > _LARGEST_BYTES or not (periods := periods_among(store.names())):
        return None
    if not _may_be_transposed(source, periods, question):
        return None
    rows = rows_by_label(store, periods)
    if all(question.fit(label) < NAMED_SHARE for label in rows):
        return None
    fits = {label: question.fit(label) * len(question.shared(label)) for label in rows}
    # Rows that fit equally well are shown all or not at all, or a total would take in only some.
    too_little = max(sorted(fits.values(), reverse=True)[_TRANSPOSED_ROWS:], default=0)
    columns = transposed(periods, {label: place for label, place in rows.items() if fits[label] > too_little})
    # A row without figures is a heading.
    columns = {name: values for name, values in columns.items() if any(each is not None for each in values)}
    if len(columns) == 1:
        return None
    shown = ResultStore(TableInfo(DEFAULT_TABLE), columns, [[1]] * len(periods.by_head))
    return max(fits.values()), periods, TableSource(DEFAULT_TABLE, shown, transposed_from=store.info.name)


def _may_be_transposed(source: TableSource, periods: Periods, question: Question) -> bool:
    others = [each for each in source.fields.values() if each.header not in periods.by_head]
    # Transposed, the table would lose the dates or figures that a question may ask for.
    if any(each.type == "date" or (each.type == "number" and question.fit(each.name)) for each in others):
        return False
    # The first text column names the rows. A question that names this column asks for a row, not a period.
    texts = [each for each in others if each.type == "text"]
    return bool(texts) and question.fit(texts[0].name) != 1


def other_scale(query: Query, question: str) -> str | None:
    """A reason to hold back `> 5000000`, where the table may be in thousands without saying so."""
    for comparison in query.tree.find_all(*BY_SIZE):
        ref, bound = query.ref_of(comparison.this), comparison.expression
        if ref and ref.source.transposed_from and ref.field.type == "number" and bound.is_number:
            header, largest = ref.field.header, max(map(abs, ref.field.sample))
            size = abs(bound.to_py())
            if size > _OTHER_SCALE * largest and size not in written_figures(question):
                return f'"{header}" is at most {largest:,}, so it may be in thousands or millions.'
    return None


def check_order_of_periods(query: Query) -> None:
    """Raises ValueError if months or quarters would be ranked as text."""
    for node in query.tree.find_all(*BY_SIZE, exp.Between, exp.Ordered, exp.Min, exp.Max):
        ref = query.ref_of(node.this)
        if ref and ref.source.transposed_from and ref.field.type == "text" and ref.field.name != "year":
            raise ValueError(f"the query orders each {ref.field.name} by its spelling")


def transpose_only_rows_used(query: Query) -> None:
    """Have the cell transpose only the rows that the query uses, so that only those are cited."""
    for at, source in enumerate(query.sources):
        if source.transposed_from:
            used = {field.header for _, field in query.refs.values()}
            labels = source.store.names()[1:]
            named = ", ".join(map(repr, [label for label in labels if label in used] or labels))
            query.sources[at] = replace(source, code=f"table({source.transposed_from!r}).by_period({named})")
