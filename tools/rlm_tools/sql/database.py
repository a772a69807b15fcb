"""Answering a query: finding its tables, having it run, and giving its result with the lines behind it."""

import re
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import Recorder, ToolUse
from rlm_tools.results.tool_warnings import warn
from rlm_tools.sql.copies import Copies
from rlm_tools.sql.functions import connect, read_only
from rlm_tools.sql.preaggregation import preaggregated_query
from rlm_tools.sql.query_warnings import ColumnWarnings, warnings_of_tables
from rlm_tools.sql.rewriting import Rewriter, standard_percentiles, strict_names
from rlm_tools.sql.running import Outcome, run
from rlm_tools.sql.syntax import QUERY_WORDS, Tokens, placed_tokens, text_of, tokenize, word_at
from rlm_tools.sql.total_rows import with_named_totals
from rlm_tools.sql.tracing import runs_in
from rlm_tools.tables.cited import Cited
from rlm_tools.tables.lookup import TableList
from rlm_tools.tables.names import sql_name, unique_names
from rlm_tools.tables.store import ResultStore, Store, TableInfo
from rlm_tools.tables.vectors import Mapped

DEFAULT_TABLE = "t"

_SCHEMA_TABLES = {"sqlite_master", "sqlite_schema"}
_ONLY_READS = "sql() only reads: write one SELECT"


class Database:
    def __init__(self, corpus: Corpus, tables: TableList, record: Recorder) -> None:
        self._corpus, self._tables, self._record = corpus, tables, record

    @cached_property
    def _db(self) -> sqlite3.Connection:
        return connect()

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self._db, self._corpus)

    def query(self, query: str, given: Mapping[str, Store]) -> Store:
        """`given` are further tables, which hide those of the files that have the same name."""
        tokens = standard_percentiles(strict_names(tokenize(query)))
        if word_at(tokens, 0) not in QUERY_WORDS:
            raise ValueError(_ONLY_READS)
        listed = self._stores(tokens, given)
        try:
            result = self._answer(query, tokens, listed)
        except sqlite3.Error as error:
            if str(error) == "interrupted":  # SQLite swallowed what the signal handler raised
                raise TimeoutError("the query took too long") from None
            raise ValueError(self._explain(str(error), listed.values())) from None
        for text in warnings_of_tables(tokens, listed):
            warn(text)
        return result

    def _stores(self, tokens: Tokens, given: Mapping[str, Store]) -> dict[str, Store]:
        named = _table_names(tokens)
        if named & _SCHEMA_TABLES:  # which would list only the copies made so far
            raise ValueError(self._explain("no such table: sqlite_master", ()))
        known = self._stores_by_name()
        stores = {name: store for name, store in known.items() if name in named}
        for name in sorted(named):  # A database's "Order Details" is our order_details.
            if not name.isidentifier() and sql_name(name) in known:
                stores[name] = known[sql_name(name)]
        stores |= {name.lower(): store for name, store in given.items() if name.lower() in named}
        if DEFAULT_TABLE not in stores and re.search(r'(?i)\b(?:from|join)\s+["`[]?t\b', text_of(tokens)):
            stores[DEFAULT_TABLE] = self._tables.find(None)
        return stores

    def _stores_by_name(self) -> dict[str, Store]:
        """A table's own name wins over another table's alternative name."""
        known = {name: store for store in self._tables.all for name in store.info.other_names}
        return known | {store.info.name: store for store in self._tables.all}

    def _answer(self, query: str, tokens: Tokens, listed: Mapping[str, Store]) -> Store:
        stores = {name: with_named_totals(store, tokens) for name, store in listed.items()}
        if stores == listed and (preaggregated := preaggregated_query(tokens, stores)):
            try:
                return self._run(query, *preaggregated)
            except sqlite3.OperationalError as error:
                # Retry as written: the query may need a log's unlisted column, or else gives a truer error.
                if str(error) == "interrupted":
                    raise
        return self._run(query, tokens, stores, [])

    def _run(
        self, query: str, tokens: Tokens, stores: Mapping[str, Store], changes: Sequence[tuple[str, str]]
    ) -> Store:
        used = self._copies.prepare(tokens, stores)
        rewriter = Rewriter(self._db, used.by_name(), changes)
        with read_only(self._db):
            tokens = rewriter.rewrite(tokens)
            outcome = run(self._db, tokens, list(stores))
            warnings = ColumnWarnings(self._db, self._corpus, tokens, stores, outcome, rewriter.as_figures)
            for table in stores:
                for spelling, name in used.names[table].items():
                    for text in warnings.of(table, spelling.lower(), name):
                        warn(text)
        names = unique_names([rewriter.as_written(name) for name in outcome.names])
        columns = {name: used.restored([row[at] for row in outcome.rows]) for at, name in enumerate(names)}
        return self._result(query, columns, outcome, list(stores.values()))

    def _result(
        self, query: str, columns: Mapping[str, Sequence[object]], outcome: Outcome, stores: Sequence[Store]
    ) -> Store:
        texts = outcome.behind or [""] * len(outcome.rows)
        shared = runs_in(";".join(outcome.shared), stores)
        if outcome.behind is None:
            shared = [store.lines_behind(range(len(store.lines()))) for store in stores]
        behind = Mapped(lambda text: Cited(runs_in(text, stores)), texts)
        if stores:
            self._record(ToolUse.of("sql", f"ran {' '.join(query.split())}", Cited(behind, shared)))
        return ResultStore(TableInfo("result"), columns, behind, shared)

    def _explain(self, problem: str, stores: Collection[Store]) -> str:
        if "authoriz" in problem:
            return _ONLY_READS
        if problem.startswith("no such table"):
            listing = self._tables.listing(self._tables.all)
            return f"{problem}. The tables are: {listing}; {DEFAULT_TABLE} is the largest"
        if problem.startswith("no such column"):
            names = ['"' + name + '"' for store in stores for name in store.names()[:60]]
            return f"{problem}. The columns are: {', '.join(names)}"
        return f"SQLite cannot run this query: {problem}"


def _table_names(tokens: Tokens) -> set[str]:
    """The names that stand after FROM, JOIN, IN or a comma. A column elsewhere may share a table's name."""
    named = set()
    for level, at, token in placed_tokens(tokens):
        is_placed = word_at(level, at - 1) in ("from", "join", "in", ",", "")
        is_qualified = word_at(level, at - 2) == "main"
        if token.name and (is_placed or is_qualified) and word_at(level, at + 1) != ".":
            named.add(token.name)
    return named
