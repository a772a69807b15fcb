"""Finding the rows behind a result, by an added column that carries them through joins and subqueries.

The column holds a trace such as "0:3,4;1:7": rows 3 and 4 of table 0, and row 7 of table 1.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from rlm_tools.sql.functions import aggregate_calls
from rlm_tools.sql.syntax import QueryClauses, Select, Token, Tokens, quote, text_of, word_at
from rlm_tools.tables.cited import Lines
from rlm_tools.tables.store import Store

BEHIND = "rows behind "
_AFTER_TABLE = "on using join left right full inner cross natural outer indexed not".split()  # noqa: SIM905
_KEYWORDS = {"where": "WHERE", "group": "GROUP BY", "having": "HAVING", "window": "WINDOW"}
_PARSED_CHARS = 100_000


class CannotDerive(Exception):
    """A query that we derive for a trace or a check would give other rows, or SQLite rejects it."""


class Scope(NamedTuple):
    """The WITH tables in force: their SQL, and for each the name of its traced copy and trace column."""

    definitions: tuple[str, ...] = ()
    traced: Mapping[str, tuple[str, str] | None] = {}

    @property
    def prefix(self) -> str:
        return f"WITH {', '.join(self.definitions)} " if self.definitions else ""


def clauses_after_from(select: Select) -> str:
    return "".join(
        f" {word} {text_of(select.clauses[key])}" for key, word in _KEYWORDS.items() if key in select.clauses
    )


class Tracer:
    """`tables` are the copied tables' names. `queries_seen` and `in_expressions` collect the subqueries."""

    def __init__(self, tables: Sequence[str]) -> None:
        self._tables, self._numbers = list(tables), count()
        self.queries_seen: list[tuple[QueryClauses, Scope]] = []
        self.in_expressions: list[tuple[QueryClauses, Scope]] = []

    def outermost(self, query: QueryClauses, scope: Scope, more: str = "", limit: str | None = None) -> str:
        """The query's SQL with the trace column, and then the columns in `more`.

        DISTINCT and UNION are not applied, nor is their LIMIT: the caller matches such rows by value.
        """
        scope = self._add_with_tables(query, scope)
        name = f"{BEHIND}{next(self._numbers)}"
        selects = [self._select(select, scope, name, more, merge=False) for select in query.selects]
        text = scope.prefix + " UNION ALL ".join(selects)
        return text if merges_rows(query) else text + _ending(query, limit)

    def _inner(self, query: QueryClauses, scope: Scope) -> tuple[str, str]:
        """The traced SQL of a subquery in FROM or WITH, and the name of its trace column."""
        if any(select.operator not in ("", "union all") for select in query.selects):
            raise CannotDerive
        outer, scope = scope, self._add_with_tables(query, scope)
        self.queries_seen.append((query, outer))
        name = f"{BEHIND}{next(self._numbers)}"
        selects = [self._select(select, scope, name, "", merge=True) for select in query.selects]
        own = Scope(scope.definitions[len(outer.definitions) :])
        return own.prefix + " UNION ALL ".join(selects) + _ending(query, None), name

    def _add_with_tables(self, query: QueryClauses, scope: Scope) -> Scope:
        for table in query.with_tables:
            key, inner = table.name.name or "", QueryClauses.of(table.body.inner or ())
            # In its own body the name is not traced, so that a recursion stays as it was written.
            definitions = (*scope.definitions, table.definition)
            scope = Scope(definitions, {**scope.traced, key: None})
            if "from" not in inner.selects[0].clauses:
                continue
            text, column = self._inner(inner, scope)
            copy = quote(f"{key} {column}")
            listed = f"({text_of(table.columns.inner or ())}, {quote(column)})" if table.columns else ""
            scope = Scope(
                (*definitions, f"{copy}{listed} AS ({text})"), {**scope.traced, key: (copy, column)}
            )
        return scope

    def _select(self, select: Select, scope: Scope, name: str, more: str, merge: bool) -> str:
        if "select" not in select.clauses:
            raise CannotDerive
        columns = select.clauses["select"]
        for clause in ("select", "where", "having"):
            self.in_expressions += [(each, scope) for each in _subqueries(select.clauses.get(clause, []))]
        calls = list(aggregate_calls([*columns, *select.clauses.get("having", [])]))
        is_grouped, rest = bool(calls) or "group" in select.clauses, clauses_after_from(select)
        if merge and select.is_distinct:
            rest += _distinct_as_group_by(select, is_grouped)
            is_grouped = True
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
            raise CannotDerive
        if copy := scope.traced.get(token.name or ""):
            text = f" {copy[0]}" if alias else f" {copy[0]} AS {name}"
            return text, _carried(f"{name}.{quote(copy[1])}", is_grouped)
        if token.name not in self._tables or token.name in scope.traced:
            return str(token), None
        rows = f"group_concat({name}._rowid_ - 1)" if is_grouped else f"({name}._rowid_ - 1)"
        return str(token), f"'{self._tables.index(token.name)}:' || {rows}"


def _distinct_as_group_by(select: Select, is_grouped: bool) -> str:
    """DISTINCT would keep rows with different traces apart. Grouping by every column merges them."""
    if is_grouped or select.has_star or any(token.word == "over" for token in select.clauses["select"]):
        raise CannotDerive
    return f" GROUP BY {', '.join(str(at + 1) for at in range(len(select.columns)))}"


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
    """The rows of one table that a trace stands for, in order."""
    listed = _rows_by_table(text).get(table)
    return sorted(set(map(int, listed.split(",")))) if listed else []


def runs_in(text: str, stores: Sequence[Store]) -> list[Sequence[int]]:
    """The corpus lines that a trace stands for, as one sequence for each table."""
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
            comma = self._rows.find(",", start + size)
            end = comma if comma >= 0 else len(self._rows)
            rows = dict.fromkeys(self._rows[start:end].split(","))
            yield self._store.lines_behind(list(map(int, rows)))
            start, size = end + 1, _PARSED_CHARS
