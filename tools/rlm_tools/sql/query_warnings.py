"""The warnings of a query. They are those of a `Table`, for the rows that the query could have used."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_warnings import advise
from rlm_tools.sql.copies import named_columns
from rlm_tools.sql.functions import ARITHMETIC_AGGREGATES, aggregate_calls
from rlm_tools.sql.ranks import Ranking
from rlm_tools.sql.running import Outcome, rows_passing
from rlm_tools.sql.syntax import (
    QueryClauses,
    Token,
    Tokens,
    aliases_in,
    all_tokens,
    names_in,
    placed_tokens,
    split,
    tokenize,
    walk,
    word_at,
)
from rlm_tools.sql.times import DATE_FUNCTIONS
from rlm_tools.sql.tracing import merges_rows, rows_in
from rlm_tools.tables.column_types.inference import numeric
from rlm_tools.tables.operations.currencies import currency_column, mixed_currencies
from rlm_tools.tables.operations.data_warnings import (
    Use,
    date_warning,
    is_iso_date,
    spelling_warning,
    table_warnings,
    word_warning,
)
from rlm_tools.tables.operations.selection import Selection
from rlm_tools.tables.preaggregated import Preaggregated
from rlm_tools.tables.store import Store

# SQLite takes a number for a Julian day. These are those of the years 1 to 9999.
_FIRST_DAY, _LAST_DAY = 1_721_425, 5_373_485


def warnings_of_tables(tokens: Tokens, stores: Mapping[str, Store]) -> Iterator[str]:
    query = QueryClauses.of(tokens)
    # Beside other tables or a subquery, a name may be another column's.
    is_simple = len(stores) == 1 and not any(token.is_query for token in all_tokens(tokens))
    conditions = _conditions(query) if is_simple and len(query.selects) == 1 else []
    counts_rows = any(token.word == "count" for token in all_tokens(tokens))
    for store in stores.values():
        columns = {key.lower(): name for key, name in named_columns(store, names_in(tokens)).items()}
        equalities = _equalities(columns, conditions)
        yield from table_warnings(store, equalities, counts_rows)
        yield from _equality_warnings(store, equalities)
        for spelling in _date_arguments(tokens):
            if spelling in columns:
                yield from _number_as_date(columns[spelling], store)
        for spelling in {*_date_arguments(tokens), *_compared_with_dates(tokens)} & columns.keys():
            if spelling and (doubt := date_warning(columns[spelling], store.sample(columns[spelling]))):
                yield doubt
        if is_simple:
            yield from _date_arithmetic_warnings(store, columns, tokens)


def _equalities(columns: dict[str, str], conditions: Sequence[Tokens]) -> list[tuple[str, object]]:
    """Each `column = value` among the conditions."""
    equalities: list[tuple[str, object]] = []
    for condition in conditions:
        match condition:
            case [_, Token(text="="), other] if other.name in columns:
                continue
            case [column, Token(text="="), Token(literal=value)] if column.name in columns:
                equalities.append((columns[column.name], value))
    return equalities


def _equality_warnings(store: Store, equalities: Sequence[tuple[str, object]]) -> Iterator[str]:
    for name, value in equalities:
        if isinstance(value, str):
            tested = store.column(name)
            if doubt := spelling_warning(name, tested, value) or word_warning(name, tested, value):
                yield doubt


def _date_arithmetic_warnings(store: Store, columns: dict[str, str], tokens: Tokens) -> Iterator[str]:
    for spelling in _added_or_subtracted(tokens):
        if spelling in columns and store.sample(columns[spelling]).type == "date":
            advise("julianday(a) - julianday(b) gives days, and date(a, '+30 days') another date")
            yield f'"{columns[spelling]}" holds dates, of which + and - take only the year'


def _date_arguments(tokens: Tokens) -> Iterator[str | None]:
    """The names that are passed bare to a date function, with no 'unixepoch' or 'auto' modifier."""
    for level, at, token in placed_tokens(tokens):
        if not token.inner or word_at(level, at - 1) not in DATE_FUNCTIONS:
            continue
        if any(each.word in ("'unixepoch'", "'auto'") for each in token.inner):
            continue
        for argument in split(token.inner):
            if len(argument) == 1 or word_at(argument, 1) == ".":
                yield argument[-1].name


def _compared_with_dates(tokens: Tokens) -> Iterator[str | None]:
    """The names in tests such as `x >= '2024-02-01'`."""
    for level, at, token in placed_tokens(tokens):
        if (
            at > 1
            and is_iso_date(token.literal)
            and word_at(level, at - 1) in ("<", "<=", ">", ">=", "between")
        ):
            yield level[at - 2].name


def _added_or_subtracted(tokens: Tokens) -> Iterator[str | None]:
    """The names before a + or a -, as in `x - 1` and `max(x) - 1`."""
    aliases = aliases_in(tokens)
    for level, at, token in placed_tokens(tokens):
        is_extreme = token.inner and word_at(level, at - 1) in ("min", "max")
        name = token.inner[-1].name if token.inner and is_extreme else token.name
        if word_at(level, at + 1) in ("+", "-") and name not in aliases:
            yield name


def _number_as_date(name: str, store: Store) -> Iterator[str]:
    column = store.column(name)
    if column.type != "number":
        return
    number = next(filter(None, column.distinct()[0].values), None)
    if number and not _FIRST_DAY <= number <= _LAST_DAY:
        advise(f"date({name} + 2415018.5) reads a spreadsheet's days, and date({name}, 'unixepoch') seconds")
        yield f'"{name}" was used as a date, but holds plain numbers such as {number}'


class ColumnWarnings:
    """`tokens` are the query as it ran, and `as_figures` the text columns that it read as numbers."""

    def __init__(
        self,
        db: sqlite3.Connection,
        corpus: Corpus,
        tokens: Tokens,
        stores: Mapping[str, Store],
        outcome: Outcome,
        as_figures: Collection[str],
    ) -> None:
        self._db, self._corpus, self._stores = db, corpus, stores
        self._tokens, self._query = tokens, QueryClauses.of(tokens)
        self._outcome, self._as_figures = outcome, as_figures
        calls = (call for level in walk(tokens) for call in aggregate_calls(level))
        self._summed = [arguments for name, arguments in calls if name in ARITHMETIC_AGGREGATES]

    def of(self, table: str, spelling: str, name: str) -> list[str]:
        """For column `name` of `table`, which the query calls `spelling`."""
        store = self._stores[table]
        base = store.base if isinstance(store, Preaggregated) else store
        return self._of_cells(table, spelling, name, base) + self._of_currencies(table, spelling, name, base)

    def _of_cells(self, table: str, spelling: str, name: str, base: Store) -> list[str]:
        store, is_figures = self._stores[table], spelling in self._as_figures
        if isinstance(store, Preaggregated) and store.is_plain(name) and not is_figures:
            return []
        column = numeric(base.column(name)) if is_figures else base.column(name)
        selection, use = Selection.whole(base, self._corpus), self._use(spelling, column.type == "number")
        warnings = selection.warnings(name, column, use)
        if not warnings or (rows := self._rows_of(table, spelling)) is None:
            return warnings
        return selection._replace(rows=rows).warnings(name, column, use)

    def _of_currencies(self, table: str, spelling: str, name: str, base: Store) -> list[str]:
        """Warn of a sum over several currencies, if its rows are known and it applies no rate with * or /."""
        sums = [arguments for arguments in self._summed if spelling in names_in(arguments)]
        if all(any(token.text in ("*", "/") for token in arguments) for arguments in sums):
            return []
        if self._is_nested(spelling) or any(token.word in ("filter", "having") for token in self._tokens):
            return []
        named = named_columns(base, names_in(self._tokens)).values()
        if not (currency := currency_column(base, name, named)):
            return []
        rows = self._rows_of(table, spelling)
        return mixed_currencies(base, name, currency, range(len(base.lines())) if rows is None else rows)

    def _rows_of(self, table: str, spelling: str) -> Sequence[int] | None:
        if (traced := self._relevant_rows(spelling)) is None:
            return None
        store, rows = self._stores[table], rows_in(traced, list(self._stores).index(table))
        return store.base_rows(rows) if isinstance(store, Preaggregated) else rows

    def _use(self, spelling: str, is_number: bool) -> Use:
        select = self._query.selects[0]
        is_filtered = spelling in names_in(select.clauses.get("where", []))
        if is_number and not is_filtered and any(_is_operand(spelling, each) for each in self._summed):
            return "aggregated"
        columns = select.clauses.get("select", [])
        is_shown = spelling in names_in(columns) or select.has_star
        return "shown" if is_shown or self._is_nested(spelling) else "compared"

    def _is_nested(self, spelling: str) -> bool:
        """Whether the column's values pass through more than one SELECT."""
        source = self._query.selects[0].clauses.get("from", [])
        if self._query.with_tables or len(self._query.selects) > 1 or any(token.is_query for token in source):
            return True
        subqueries = (token for token in all_tokens(self._tokens) if token.is_query)
        return any(spelling in names_in([token]) for token in subqueries)

    def _relevant_rows(self, spelling: str) -> str | None:
        """The rows in which another value of the column could change the result. None if any row may."""
        query, clauses = self._query, self._query.selects[0].clauses
        if self._is_nested(spelling) or spelling in names_in(clauses.get("from", [])):
            return None
        conditions = _conditions(query)
        others = [condition for condition in conditions if spelling not in names_in(condition)]
        if others == conditions and self._outcome.behind is not None and self._is_only_shown(spelling):
            return ";".join(self._outcome.behind)
        return rows_passing(self._db, clauses.get("from", []), others, list(self._stores))

    def _is_only_shown(self, spelling: str) -> bool:
        """Whether the column is only displayed: not aggregated, and not used to pick the top rows."""
        query, select = self._query, self._query.selects[0]
        is_reduced = "group" in select.clauses or any(aggregate_calls(select.clauses["select"]))
        if is_reduced or merges_rows(query) or "over" in names_in(self._tokens):
            return False
        if not query.order or not query.limit:
            return True
        ranking = Ranking.of(query)
        return ranking is not None and spelling not in names_in(tokenize(ranking.columns))


def _conditions(query: QueryClauses) -> list[list[Token]]:
    """The parts of the WHERE clause that all have to hold."""
    where = query.selects[0].clauses.get("where", [])
    if any(token.word in ("or", "case") for token in where):
        return [where]
    conditions: list[list[Token]] = []
    is_open = False  # whether a BETWEEN still waits for its AND
    for part in split(where, ("and",)):
        if is_open:
            conditions[-1] += [Token("AND"), *part]
        else:
            conditions.append(part)
        is_open = any(token.word == "between" for token in part)
    return conditions


def _is_operand(spelling: str, arguments: Tokens) -> bool:
    """Whether a missing value of the column leaves its row out, as it does not in `coalesce(x, 0)`."""
    for level, at, token in placed_tokens(arguments):
        is_test = token.word in ("case", "is", "isnull", "notnull")
        if is_test or (token.word in ("coalesce", "ifnull", "iif") and word_at(level, at + 1) == "("):
            return False
    return spelling in names_in(arguments)
