"""Running a query on copied tables: its rows, their source rows, and checks for ties and lost fractions."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.sql.ranks import Ranking, ResultRow, as_ranked, caseless
from rlm_tools.sql.rewriting import with_real_division
from rlm_tools.sql.syntax import QueryClauses, Tokens, all_tokens, text_of, tokenize
from rlm_tools.sql.tracing import BEHIND, CannotDerive, Scope, Tracer, merges_rows

_MOST_SUBQUERIES = 20


class Outcome(NamedTuple):
    """`behind` has each row's trace (see `tracing`), if known. `shared` has the traces of subqueries."""

    names: list[str]
    rows: list[ResultRow]
    behind: list[str] | None = None
    shared: Sequence[str] = ()


def run(db: sqlite3.Connection, tokens: Tokens, tables: Sequence[str]) -> Outcome:
    query, tracer = QueryClauses.of(tokens), Tracer(tables)
    outcome = _run_with_trace(db, query, tracer)
    if outcome is None:
        names, rows = _execute(db, text_of(tokens))
        outcome = Outcome(names, rows, _trace_separately(db, query, tracer, rows))
        tracer.queries_seen.append((query, Scope()))
    elif (ranked := as_ranked(query)) is not query:
        tracer.queries_seen.append((ranked, Scope()))
    shared: list[str] = []
    while tracer.in_expressions and len(tracer.queries_seen) < _MOST_SUBQUERIES:
        inner, scope = tracer.in_expressions.pop(0)
        tracer.queries_seen.append((inner, scope))
        with suppress(CannotDerive):
            shared += _traced(db, tracer, inner, scope).behind or []
    for inner, scope in tracer.queries_seen[:_MOST_SUBQUERIES]:
        _check_ranking(db, as_ranked(inner), scope)
    _check_division(db, tokens, outcome.rows)
    return outcome._replace(shared=shared)


def rows_passing(
    db: sqlite3.Connection, source: Tokens, conditions: Sequence[Tokens], tables: Sequence[str]
) -> str | None:
    """The trace of the rows of a FROM clause that meet the conditions. None if not known."""
    where = " AND ".join(f"({text_of(condition)})" for condition in conditions) or "1"
    query = QueryClauses.of(tokenize(f"SELECT count(*) FROM {text_of(source)} WHERE {where}"))
    try:
        return ";".join(_traced(db, Tracer(tables), query, Scope()).behind or ())
    except CannotDerive:
        return None


def _execute(db: sqlite3.Connection, text: str) -> tuple[list[str], list[ResultRow]]:
    cursor = db.execute(text)
    return [entry[0] for entry in cursor.description], cursor.fetchall()


def _attempt(db: sqlite3.Connection, text: str) -> tuple[list[str], list[ResultRow]]:
    try:
        return _execute(db, text)
    except sqlite3.Error as error:
        if str(error) == "interrupted":
            raise
        raise CannotDerive from None


def _traced(db: sqlite3.Connection, tracer: Tracer, query: QueryClauses, scope: Scope) -> Outcome:
    return _split_off_trace(*_attempt(db, tracer.outermost(query, scope)))


def _split_off_trace(names: list[str], rows: list[ResultRow]) -> Outcome:
    """Separate a query's own columns from its trace. `*` may have brought in a subquery's trace too."""
    last = max(at for at, name in enumerate(names) if name.startswith(BEHIND))
    own = [at for at in range(last) if not names[at].startswith(BEHIND)]
    shown = [row[:last] if len(own) == last else tuple(row[at] for at in own) for row in rows]
    return Outcome([names[at] for at in own], shown, [row[last] for row in rows])


def _run_with_trace(db: sqlite3.Connection, query: QueryClauses, tracer: Tracer) -> Outcome | None:
    """A plain SELECT's rows and trace in one run, as extra columns cannot change its rows. Else None."""
    source = query.selects[0].clauses.get("from", [])
    if query.with_tables or merges_rows(query) or any(token.is_query for token in source):
        return None
    ranking = Ranking.of(query)
    sort_keys, limit = (ranking.columns, ranking.limit) if ranking else ("", None)
    try:
        names, rows = _attempt(db, tracer.outermost(query, Scope(), sort_keys, limit))
    except CannotDerive:
        return None
    outcome = _split_off_trace(names, rows)
    if not ranking or outcome.behind is None:
        return outcome
    ranking.check(outcome.rows, [row[-len(ranking.terms) :] for row in rows])
    return Outcome(outcome.names, outcome.rows[ranking.kept], outcome.behind[ranking.kept])


def _trace_separately(
    db: sqlite3.Connection, query: QueryClauses, tracer: Tracer, rows: list[ResultRow]
) -> list[str] | None:
    """The traces of `rows`, from a second, traced run. None unless that run gives each of these rows."""
    try:
        traced = _traced(db, tracer, query, Scope())
    except CannotDerive:
        return None
    if traced.rows == rows:
        return traced.behind
    by_value: defaultdict[ResultRow, list[str]] = defaultdict(list)
    for row, behind in zip(traced.rows, traced.behind or (), strict=True):
        by_value[caseless(row)].append(behind)
    if all(caseless(row) in by_value for row in rows):
        return [";".join(by_value[caseless(row)]) for row in rows]
    return None


def _check_ranking(db: sqlite3.Connection, query: QueryClauses, scope: Scope) -> None:
    ranking = Ranking.of(query)
    if not ranking or "from" not in query.selects[0].clauses:
        return
    own = (table.definition for table in query.with_tables)
    with suppress(CannotDerive):
        _, rows = _attempt(db, Scope((*scope.definitions, *own)).prefix + ranking.query(query))
        terms = len(ranking.terms)
        ranking.check([row[:-terms] for row in rows], [row[-terms:] for row in rows])


def _check_division(db: sqlite3.Connection, tokens: Tokens, rows: list[ResultRow]) -> None:
    if not any(token.text == "/" for token in all_tokens(tokens)):
        return
    with suppress(CannotDerive):
        _, exact = _attempt(db, text_of(with_real_division(tokens)))
        pairs = (pair for both in zip(rows, exact, strict=False) for pair in zip(*both, strict=True))
        changed = next((pair for pair in pairs if not _is_same(*pair)), None)
        if changed or len(rows) != len(exact):
            example = f", giving {changed[0]} for {changed[1]}" if changed else ""
            warn(f"the query drops the fraction when it divides whole numbers{example}")
            advise("1.0 * a / b keeps the fraction")


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-14)
    return bool(one == other) or str(one) == str(other).replace(".0", "")
