"""Finding the rows behind a result, by a column that carries them through joins, groups and subqueries.

The column holds text such as "0:3,4;1:7": rows 3 and 4 of table 0, and row 7 of table 1.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from rlm_tools.sql.functions import AGGREGATES
from rlm_tools.sql.syntax import (
    QueryClauses,
    Select,
    Token,
    Tokens,
    is_window_call,
    quote,
    split,
    text_of,
    word_at,
)
from rlm_tools.tables.cited import Lines
from rlm_tools.tables.store import Store

BEHIND = "rows behind "
_AFTER_TABLE = "on using join left right full inner cross natural outer indexed not".split()  # noqa: SIM905
_KEYWORDS = {"where": "WHERE", "group": "GROUP BY", "having": "HAVING", "window": "WINDOW"}
_PARSED_CHARS = 100_000


class Untraceable(Exception):
    """The column cannot be added without changing what a subquery gives."""


class Scope(NamedTuple):
    """The WITH tables in force: the text that defines them, and the traced twin of each with its column."""

    definitions: tuple[str, ...] = ()
    twins: Mapping[str, tuple[str, str] | None] = {}

    @property
    def prefix(self) -> str:
        return f"WITH {', '.join(self.definitions)} " if self.definitions else ""


def aggregate_calls(tokens: Tokens) -> Iterator[tuple[str, Tokens]]:
    """Each function that reduces this SELECT's rows, with its arguments."""
    for at, token in enumerate(tokens):
        if token.inner is None or token.is_query:
            continue
        name = word_at(tokens, at - 1)
        is_scalar = name in ("min", "max") and len(split(token.inner)) > 1
        if name in AGGREGATES and not is_scalar and not is_window_call(tokens, at - 1):
            yield name, token.inner
        else:
            yield from aggregate_calls(token.inner)


def rest_of(select: Select) -> str:
    return "".join(
        f" {word} {text_of(select.clauses[key])}" for key, word in _KEYWORDS.items() if key in select.clauses
    )


class Tracer:
    """`tables` are the names of the copied tables. `met` collects every query within the one traced."""

    def __init__(self, tables: Sequence[str]) -> None:
        self._tables, self._numbers = list(tables), count()
        self.met: list[tuple[QueryClauses, Scope]] = []
        self.in_expressions: list[tuple[QueryClauses, Scope]] = []

    def outermost(self, query: QueryClauses, scope: Scope, more: str = "", limit: str | None = None) -> str:
        """The query with the column, and then `more` columns.

        Rows that DISTINCT or UNION would merge stay apart and uncut: the caller matches them by value.
        """
        scope = self._within(query, scope)
        name = f"{BEHIND}{next(self._numbers)}"
        selects = [self._select(select, scope, name, more, merge=False) for select in query.selects]
        text = scope.prefix + " UNION ALL ".join(selects)
        return text if merges_rows(query) else text + _ending(query, limit)

    def _inner(self, query: QueryClauses, scope: Scope) -> tuple[str, str]:
        """A query that another reads from, and the name of its column."""
        if any(select.joint not in ("", "union all") for select in query.selects):
            raise Untraceable
        outer, scope = scope, self._within(query, scope)
        self.met.append((query, outer))
        name = f"{BEHIND}{next(self._numbers)}"
        selects = [self._select(select, scope, name, "", merge=True) for select in query.selects]
        own = Scope(scope.definitions[len(outer.definitions) :])
        return own.prefix + " UNION ALL ".join(selects) + _ending(query, None), name

    def _within(self, query: QueryClauses, scope: Scope) -> Scope:
        for name, columns, body in query.named:
            key, inner = name.name or "", QueryClauses.of(body.inner or ())
            # In its own body the name is not traced, so that a recursion stays as it was written.
            definitions = (*scope.definitions, f"{name.text}{columns or ''} AS {body}")
            scope = Scope(definitions, {**scope.twins, key: None})
            if all("from" not in select.clauses for select in inner.selects[:1]):
                continue
            text, column = self._inner(inner, scope)
            twin = quote(f"{key} {column}")
            listed = f"({text_of(columns.inner or ())}, {quote(column)})" if columns else ""
            scope = Scope((*definitions, f"{twin}{listed} AS ({text})"), {**scope.twins, key: (twin, column)})
        return scope

    def _select(self, select: Select, scope: Scope, name: str, more: str, merge: bool) -> str:
        if "select" not in select.clauses:
            raise Untraceable
        columns = select.clauses["select"]
        for clause in ("select", "where", "having"):
            self.in_expressions += [(each, scope) for each in _subqueries(select.clauses.get(clause, []))]
        calls = list(aggregate_calls([*columns, *select.clauses.get("having", [])]))
        is_grouped, rest = bool(calls) or "group" in select.clauses, rest_of(select)
        if merge and select.is_distinct:
            if is_grouped or select.has_star or any(token.word == "over" for token in columns):
                raise Untraceable
            is_grouped = True
            rest += f" GROUP BY {', '.join(str(at + 1) for at in range(len(select.columns)))}"
        is_gathered = is_grouped and not _is_lone_extreme(calls)
        source, parts = self._source(select.clauses.get("from", []), scope, is_gathered)
        behind = " || ';' || ".join(f"coalesce({part}, '')" for part in parts) or "''"
        origin = f" FROM {source}" if source else ""
        return f"SELECT {text_of(columns)}, {behind} AS {quote(name)}{more}{origin}{rest}"

    def _source(self, tokens: Tokens, scope: Scope, is_grouped: bool) -> tuple[str, list[str]]:
        """The FROM clause with its subqueries traced, and an expression for the rows of each table in it."""
        texts, parts = [], []
        for at, token in enumerate(tokens):
            text, part = str(token), None
            if word_at(tokens, at - 1) in ("", ",", "join"):
                text, part = self._table(token, _alias(tokens, at), scope, is_grouped)
            texts.append(text)
            if part:
                parts.append(part)
        return "".join(texts), parts

    def _table(
        self, token: Token, alias: Token | None, scope: Scope, is_grouped: bool
    ) -> tuple[str, str | None]:
        """One table of a FROM clause as it is to be written, and the expression for its rows."""
        name = (alias or token).text
        if token.is_query:
            text, column = self._inner(QueryClauses.of(token.inner or ()), scope)
            return f" ({text})", _carried(f"{name}.{quote(column)}" if alias else quote(column), is_grouped)
        if token.inner is not None:
            raise Untraceable
        if twin := scope.twins.get(token.name or ""):
            text = f" {twin[0]}" if alias else f" {twin[0]} AS {name}"
            return text, _carried(f"{name}.{quote(twin[1])}", is_grouped)
        if token.name not in self._tables or token.name in scope.twins:
            return str(token), None
        rows = f"group_concat({name}._rowid_ - 1)" if is_grouped else f"({name}._rowid_ - 1)"
        return str(token), f"'{self._tables.index(token.name)}:' || {rows}"


def _carried(column: str, is_grouped: bool) -> str:
    return f"group_concat({column}, ';')" if is_grouped else column


def _is_lone_extreme(calls: Sequence[tuple[str, Tokens]]) -> bool:
    """Beside a lone MIN or MAX, SQLite gives the row that holds it."""
    return len({(call, text_of(inner)) for call, inner in calls}) == 1 and calls[0][0] in ("min", "max")


def merges_rows(query: QueryClauses) -> bool:
    return len(query.selects) > 1 or query.selects[0].is_distinct


def _ending(query: QueryClauses, limit: str | None) -> str:
    limit = limit or text_of(query.limit)
    return (f" ORDER BY {text_of(query.order)}" if query.order else "") + (f" LIMIT {limit}" if limit else "")


def _alias(tokens: Tokens, at: int) -> Token | None:
    at += 2 if word_at(tokens, at + 1) == "as" else 1
    if at < len(tokens) and tokens[at].name and tokens[at].word not in _AFTER_TABLE:
        return tokens[at]
    return None


def _subqueries(tokens: Tokens) -> Iterator[QueryClauses]:
    for token in tokens:
        if token.is_query:
            yield QueryClauses.of(token.inner or ())
        elif token.inner:
            yield from _subqueries(token.inner)


def _rows_by_table(text: str) -> dict[int, str]:
    rows: defaultdict[int, list[str]] = defaultdict(list)
    for part in filter(None, text.split(";")):
        table, _, listed = part.partition(":")
        rows[int(table)].append(listed)
    return {table: ",".join(listed) for table, listed in rows.items()}


def rows_in(text: str, table: int) -> list[int]:
    """The rows of one table that the column's text stands for, in order."""
    listed = _rows_by_table(text).get(table)
    return sorted(set(map(int, listed.split(",")))) if listed else []


def runs_in(text: str, stores: Sequence[Store]) -> list[Sequence[int]]:
    """The lines that the column's text stands for, a run for each table."""
    return [_Run(stores[table], rows) for table, rows in _rows_by_table(text).items()]


class _Run(Lines):
    """Read a piece at a time, since the text may list millions of rows."""

    def __init__(self, store: Store, rows: str) -> None:
        self._store, self._rows = store, rows

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self.parts())

    def parts(self) -> Iterator[Sequence[int]]:
        start, size = 0, 1000
        while start < len(self._rows):
            end = self._rows.find(",", start + size) % (len(self._rows) + 1)
            rows = dict.fromkeys(self._rows[start:end].split(","))
            yield self._store.lines_behind(list(map(int, rows)))
            start, size = end + 1, _PARSED_CHARS
