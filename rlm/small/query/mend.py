"""Checks a model's query against the tables, and mends what they show to be a slip."""

import logging
import re

import sqlglot
from sqlglot import exp

from rlm.small.query.by_period import check_order_of_periods, transpose_only_rows_used
from rlm.small.query.labels import take_labels
from rlm.small.query.mends import dialect, operands
from rlm.small.query.mends.date_patterns import select_in_pattern
from rlm.small.query.mends.joins import look_up_codes, mend_joins, note_guessed_keys, rank_by_partners
from rlm.small.query.mends.lists import mend_lists
from rlm.small.query.mends.log_columns import leave_out_entries_without, mend_log_columns
from rlm.small.query.mends.log_gaps import measure_gaps_among_chosen
from rlm.small.query.mends.log_patterns import mend_patterns, rule_out_codes
from rlm.small.query.mends.names import Names, Synonym
from rlm.small.query.mends.text_queries import take_text_tables
from rlm.small.query.mends.time_dialects import as_sqlite_times
from rlm.small.query.mends.times import compare_whole_dates, mend_time_differences, mend_time_parts
from rlm.small.query.mends.units import convert_units
from rlm.small.query.mends.years import mend_made_up_years, note_dates_out_of_range, note_merged_years
from rlm.small.query.parsed import Query, clauses_of
from rlm.small.query.tables.view import View


def mended(text: str, view: View, with_checks: bool = True, synonym: Synonym = lambda name: None) -> Query:
    """Raises ValueError, with the reason, if `text` is no query."""
    # The parser would print what it cannot translate.
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    try:
        tree = _parsed(text)
        if not isinstance(tree, exp.Query) or not all(each.selects for each in tree.find_all(exp.Select)):
            raise ValueError("only a SELECT can be run")
        query = Query(dialect.with_comparison_inside(tree))
        if cut_first := dialect.with_limit_inside(query.tree):
            total = query.selected[0].sql("sqlite")
            query = Query(cut_first)
            query.assumptions.append(f"{total} was taken only of the rows that the query ranks first.")
        tree = query.tree
        dialect.put_constants_last(tree)
        dialect.as_sqlite_functions(tree)
        as_sqlite_times(tree)
        dialect.compare_with_extremes(tree)
        dialect.join_each_table_once(tree)
        names = Names(query, view, synonym)
        if with_checks:
            names.mend()
            look_up_codes(query, view.keys)
        query.sources = names.sources()
        if with_checks:
            mend_patterns(query, view)
            _mend_operands(query, view.question.text)
            _leave_out_itself(query)
            mend_joins(query, view.keys)
            rank_by_partners(query, view.keys, view.question)
            note_guessed_keys(query, view.guessed_keys)
            dialect.compare_with_all_rows(tree)
            measure_gaps_among_chosen(query)
            select_in_pattern(query, view.asked)
        take_text_tables(query)
        take_labels(query)
        check_order_of_periods(query)
        transpose_only_rows_used(query)
    except (sqlglot.errors.SqlglotError, RecursionError) as error:
        raise ValueError(f"this is not valid SQL: {str(error).partition('. Line')[0][:100]}") from None
    return query


def _parsed(text: str) -> exp.Expr:
    """Within a word, a model may escape an apostrophe as Python does, or not at all."""
    text = re.sub(r"(?<=\w)\\'(?=\w)", "''", text)
    try:
        return sqlglot.parse_one(text, read="sqlite")
    except sqlglot.errors.SqlglotError:
        return sqlglot.parse_one(re.sub(r"(?<=\w)'(?=\w)", "''", text), read="sqlite")


def _mend_operands(query: Query, question: str) -> None:
    tree = query.tree
    mend_made_up_years(query, question)
    note_dates_out_of_range(query, question)
    compare_whole_dates(query)
    note_merged_years(query)
    mend_time_parts(query)
    mend_lists(query)
    for comparison in list(tree.find_all(exp.Predicate)):
        operands.mend_comparison(comparison, query)
    operands.mend_null_tests(query)
    operands.mend_tests_for_blanks(query)
    convert_units(query, question)
    mend_log_columns(query)
    leave_out_entries_without(query)
    rule_out_codes(query, question)
    _list_names_once(query)
    ref = query.ref_of_extreme(query.selected[0])
    if ref and ref.field.type == "date" and len(tree.selects) == 1 and not ref.source.templates:
        query.dates = ref
    operands.check_ranked_groups(query)
    operands.check_single_values(query)
    operands.mend_order(query)
    mend_time_differences(query)
    operands.mend_divisions(tree)
    dialect.mend_aggregates(tree)
    operands.leave_out_missing_group(query)


def _list_names_once(query: Query) -> None:
    """Add DISTINCT to a list of texts from a join, which repeats a row for each of its partners."""
    tree, clauses = query.tree, clauses_of(query.tree)
    if not isinstance(tree, exp.Select) or "joins" not in clauses or clauses & {"group", "limit"}:
        return
    refs = map(query.ref_of, query.selected)
    if all(ref and ref.field.type == "text" for ref in refs):
        tree.distinct(copy=False)


def _leave_out_itself(query: Query) -> None:
    """`SELECT name ... WHERE x = (SELECT x ... WHERE name = 'Ada')` asks for those like Ada, not for her."""
    tree, where = query.tree, query.tree.args.get("where")
    if not isinstance(tree, exp.Select) or not where or not isinstance(where.this, exp.EQ):
        return
    inner = where.this.expression.unnest()
    if not isinstance(inner, exp.Select) or not inner.args.get("where") or tree.args.get("limit"):
        return
    naming = inner.args["where"].this
    if not isinstance(naming, exp.EQ):
        return
    shared, named = query.ref_of(where.this.this), query.ref_of(naming.this)
    if not shared or shared != query.ref_of(inner.selects[0]):
        return
    if not named or named == shared or not naming.expression.is_string:
        return
    if named == query.ref_of(tree.selects[0]):
        tree.where(tree.selects[0].neq(naming.expression), copy=False)
    elif query.counts_rows:
        query.assumptions.append(f'The count takes in "{naming.expression.name}" too.')
