"""Running a query whose tables are ready: its rows, the rows behind them, and what it may have lost."""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rlm_tools.results.notes import advise, warn
from rlm_tools.sql.ranks import Ranking, Row, as_ranked, caseless
from rlm_tools.sql.rewriting import with_real_division
from rlm_tools.sql.syntax import QueryClauses, Tokens, text_of, tokenize, walk
from rlm_tools.sql.tracing import BEHIND, Scope, Tracer, Untraceable, merges_rows

_MOST_SUBQUERIES = 20


class Outcome(NamedTuple):
    """`behind` has the text of `tracing` for each row, if that is known, and `shared` that of subqueries."""

    names: list[str]
    rows: list[Row]
    behind: list[str] | None = None
    shared: Sequence[str] = ()


class _Failed(Exception):
    """A query of our own making is not valid, as a correlated subquery is not when it stands alone."""


def run(db: sqlite3.Connection, tokens: Tokens, tables: Sequence[str]) -> Outcome:
    query, tracer = QueryClauses.of(tokens), Tracer(tables)
    outcome = _in_one_run(db, query, tracer)
    if outcome is None:
        cursor = db.execute(text_of(tokens))
        outcome = Outcome([entry[0] for entry in cursor.description], cursor.fetchall())
        outcome = outcome._replace(behind=_traced_apart(db, query, tracer, outcome.rows))
        tracer.met.append((query, Scope()))
    elif (ranked := as_ranked(query)) is not query:
        tracer.met.append((ranked, Scope()))
    shared: list[str] = []
    while tracer.in_expressions and len(tracer.met) < _MOST_SUBQUERIES:
        inner, scope = tracer.in_expressions.pop(0)
        tracer.met.append((inner, scope))
        with suppress(Untraceable, _Failed):
            shared += _parted(*_attempt(db, tracer.outermost(inner, scope))).behind or []
    for inner, scope in tracer.met[:_MOST_SUBQUERIES]:
        _check_ranking(db, as_ranked(inner), scope)
    _check_division(db, tokens, outcome.rows)
    return outcome._replace(shared=shared)


def rows_passing(
    db: sqlite3.Connection, source: Tokens, conditions: Sequence[Tokens], tables: Sequence[str]
) -> str | None:
    """The rows of a FROM clause that meet the conditions, as the text of `tracing`. None if not known."""
    where = " AND ".join(f"({text_of(condition)})" for condition in conditions) or "1"
    query = QueryClauses.of(tokenize(f"SELECT count(*) FROM {text_of(source)} WHERE {where}"))
    try:
        return ";".join(_parted(*_attempt(db, Tracer(tables).outermost(query, Scope()))).behind or ())
    except (Untraceable, _Failed):
        return None


def _attempt(db: sqlite3.Connection, text: str) -> tuple[list[str], list[Row]]:
    try:
        cursor = db.execute(text)
        return [entry[0] for entry in cursor.description], cursor.fetchall()
    except sqlite3.Error as error:
        if str(error) == "interrupted":
            raise
        raise _Failed from None


def _parted(names: list[str], rows: list[Row]) -> Outcome:
    """A traced query's own columns, apart from the column of rows. `*` may have brought in a subquery's."""
    last = max(at for at, name in enumerate(names) if name.startswith(BEHIND))
    own = [at for at in range(last) if not names[at].startswith(BEHIND)]
    shown = [row[:last] if len(own) == last else tuple(row[at] for at in own) for row in rows]
    return Outcome([names[at] for at in own], shown, [row[last] for row in rows])


def _in_one_run(db: sqlite3.Connection, query: QueryClauses, tracer: Tracer) -> Outcome | None:
    """Further columns cannot change the rows of a plain SELECT from tables, so it need not be run again."""
    source = query.selects[0].clauses.get("from", [])
    if query.named or merges_rows(query) or any(token.is_query for token in source):
        return None
    ranking = Ranking.of(query)
    try:
        text = tracer.outermost(query, Scope(), *((ranking.columns, ranking.limit) if ranking else ()))
        names, rows = _attempt(db, text)
    except (Untraceable, _Failed):
        return None
    outcome = _parted(names, rows)
    if not ranking or outcome.behind is None:
        return outcome
    ranking.check(outcome.rows, [row[-len(ranking.terms) :] for row in rows])
    return Outcome(outcome.names, outcome.rows[ranking.kept], outcome.behind[ranking.kept])


def _traced_apart(
    db: sqlite3.Connection, query: QueryClauses, tracer: Tracer, rows: list[Row]
) -> list[str] | None:
    """The answer is that of the query as written. The traced one is believed only where its rows agree."""
    try:
        traced = _parted(*_attempt(db, tracer.outermost(query, Scope())))
    except (Untraceable, _Failed):
        return None
    if traced.rows == rows:
        return traced.behind
    by_value: defaultdict[Row, list[str]] = defaultdict(list)
    for row, behind in zip(traced.rows, traced.behind or (), strict=True):
        by_value[caseless(row)].append(behind)
    if all(caseless(row) in by_value for row in rows):
        return [";".join(by_value[caseless(row)]) for row in rows]
    return None


def _check_ranking(db: sqlite3.Connection, query: QueryClauses, scope: Scope) -> None:
    ranking = Ranking.of(query)
    if not ranking or "from" not in query.selects[0].clauses:
        return
    own = (f"{name.text}{columns or ''} AS {body}" for name, columns, body in query.named)
    with suppress(_Failed):
        _, rows = _attempt(db, Scope((*scope.definitions, *own)).prefix + ranking.query(query))
        terms = len(ranking.terms)
        ranking.check([row[:-terms] for row in rows], [row[-terms:] for row in rows])


def _check_division(db: sqlite3.Connection, tokens: Tokens, rows: list[Row]) -> None:
    if not any(token.text == "/" for level in walk(tokens) for token in level):
        return
    with suppress(_Failed):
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
