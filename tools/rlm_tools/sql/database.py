"""One SQLite database in memory. It holds the columns that the last query named, for the next to use too."""

import re
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.touch import Recorder, Touch, warn
from rlm_tools.sql import copies
from rlm_tools.sql.folding import folded
from rlm_tools.sql.functions import connect
from rlm_tools.sql.rewriting import Rewriter, standard_percentiles, strict
from rlm_tools.sql.running import Outcome, run
from rlm_tools.sql.syntax import Tokens, names_in, quote, text_of, tokenize, walk, word_at
from rlm_tools.sql.total_rows import with_named_totals
from rlm_tools.sql.tracing import runs_in
from rlm_tools.tables.cited import Cited
from rlm_tools.tables.columns import Column
from rlm_tools.tables.lookup import TableList
from rlm_tools.tables.names import column_names
from rlm_tools.tables.store import Computed, Heading, Store
from rlm_tools.tables.vectors import Mapped
from rlm_tools.values.numbers import Exact

DEFAULT_TABLE = "t"

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_ONLY_READS = "sql() only reads: write one SELECT"


class Database:
    def __init__(self, corpus: Corpus, tables: TableList, record: Recorder) -> None:
        self._corpus, self._tables, self._record = corpus, tables, record
        self._copied: dict[str, tuple[Store, list[str]]] = {}

    @cached_property
    def _db(self) -> sqlite3.Connection:
        return connect()

    def query(self, query: str, given: Mapping[str, Store]) -> Store:
        """`given` are further tables, which hide those of the files that have the same name."""
        tokens = standard_percentiles(strict(tokenize(query)))
        if word_at(tokens, 0) not in ("select", "with", "values"):
            raise ValueError(_ONLY_READS)
        listed = self._stores(tokens, given)
        stores = {name: with_named_totals(store, tokens) for name, store in listed.items()}
        try:
            if stores == listed and (folding := folded(tokens, stores)):
                try:
                    return self._run(query, *folding)
                except sqlite3.OperationalError as error:
                    # It may need one of a log's further columns. If it is wrong, let it fail as written.
                    if str(error) == "interrupted":
                        raise
            return self._run(query, tokens, stores, [])
        except sqlite3.Error as error:
            if str(error) == "interrupted":  # SQLite swallowed what the signal handler raised
                raise TimeoutError("the query took too long") from None
            raise ValueError(self._explain(str(error), stores.values())) from None

    def _run(
        self, query: str, tokens: Tokens, stores: Mapping[str, Store], changes: Sequence[tuple[str, str]]
    ) -> Store:
        rewriter = Rewriter(self._db, self._prepare(tokens, names_in(tokens), stores), changes)
        with self._read_only():
            outcome = run(self._db, rewriter.rewrite(tokens), list(stores))
        names = column_names([rewriter.as_written(name) for name in outcome.names])
        return self._result(query, names, outcome, list(stores.values()))

    def _stores(self, tokens: Tokens, given: Mapping[str, Store]) -> dict[str, Store]:
        """The tables that stand after FROM, JOIN, IN or a comma. A column elsewhere may share a name."""
        named = {
            token.name
            for level in walk(tokens)
            for at, token in enumerate(level)
            if word_at(level, at + 1) != "."
            and (
                word_at(level, at - 1) in ("from", "join", "in", ",", "") or word_at(level, at - 2) == "main"
            )
        }
        stores = {store.heading.name: store for store in self._tables.all if store.heading.name in named}
        stores |= {name.lower(): store for name, store in given.items() if name.lower() in named}
        if DEFAULT_TABLE not in stores and re.search(r"(?i)\b(?:from|join)\s+t\b", text_of(tokens)):
            stores[DEFAULT_TABLE] = self._tables.find(None)
        for store in stores.values():
            for note in store.notes():
                warn(f"{store.heading.name}: {note}")
        return stores

    def _prepare(self, tokens: Tokens, words: set[str], stores: Mapping[str, Store]) -> dict[str, Column]:
        """Copy what is not there yet, once SQLite has accepted the query. Gives the columns by name."""
        everything = "natural" in words or any(
            token.text == "*" and word_at(level, at - 1) in ("select", "distinct", "all", ",", ".")
            for level in walk(tokens)
            for at, token in enumerate(level)
        )
        wanted = {name: self._columns(store, words, everything) for name, store in stores.items()}
        for name in self._copied.keys() - stores.keys():
            self._db.execute(f"DROP TABLE IF EXISTS {quote(name)}")
            del self._copied[name]
        empty = {name for name in stores if not self._holds(name, stores[name], wanted[name], everything)}
        while True:
            for name in empty:
                self._copied[name] = stores[name], []
                copies.create(self._db, name, wanted[name] or self._any_column(stores[name]))
            if not (missing := self._missing_column(tokens)):
                break
            # A log has more columns than it lists, and they cost too much to make on the off chance.
            logs = [
                name
                for name, store in stores.items()
                if missing not in wanted[name] and store.has_further(missing)
            ]
            if not logs:
                raise sqlite3.OperationalError(f"no such column: {missing}")
            for name in logs:
                wanted[name][missing] = _remarked(stores[name], missing)
            empty.update(logs)
        for name in empty:
            columns = wanted[name] or self._any_column(stores[name])
            stores[name].before_copying()
            copies.fill(self._db, name, columns.values())
            self._copied[name] = stores[name], list(columns)
        return _unambiguous(wanted.values())

    def _columns(self, store: Store, words: set[str], everything: bool) -> dict[str, Column]:
        named = copies.named_columns(store, words, everything)
        columns = {spelling: _remarked(store, name) for spelling, name in named.items()}
        for name, numbers in copies.place_columns(store, self._corpus).items():
            if name in words and name not in map(str.lower, columns):
                columns[name] = Column("number", numbers, Mapped(str, numbers))
        return columns

    def _any_column(self, store: Store) -> dict[str, Column]:
        """SQLite has no table without one."""
        return self._columns(store, {"row_num"}, everything=False)

    def _holds(self, name: str, store: Store, columns: Collection[str], everything: bool) -> bool:
        copied, present = self._copied.get(name, (None, []))
        if copied is not store or not present:
            return False
        if everything or store.heading.is_log:  # whose further columns have notes to give again
            return present == list(columns)
        return set(columns) <= set(present)

    def _missing_column(self, tokens: Tokens) -> str | None:
        try:
            with self._read_only():
                self._db.execute(f"EXPLAIN {text_of(tokens)}").close()
        except sqlite3.OperationalError as error:
            if not str(error).startswith("no such column: "):
                raise
            name = str(error).removeprefix("no such column: ")
            return (
                name.partition(".")[2] if re.fullmatch(r"\w+\.\w+", name) and self._is_further(name) else name
            )
        return None

    def _is_further(self, qualified: str) -> bool:
        return any(store.has_further(qualified.partition(".")[2]) for store, _ in self._copied.values())

    @contextmanager
    def _read_only(self) -> Iterator[None]:
        self._db.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _READS else sqlite3.SQLITE_DENY
        )
        try:
            yield
        finally:
            self._db.set_authorizer(None)

    def _result(self, query: str, names: list[str], outcome: Outcome, stores: Sequence[Store]) -> Store:
        texts = outcome.behind or [""] * len(outcome.rows)
        shared = runs_in(";".join(outcome.shared), stores)
        if outcome.behind is None:
            shared = [store.lines_behind(range(len(store.lines()))) for store in stores]
        behind = Mapped(lambda text: Cited(runs_in(text, stores)), texts)
        if stores:
            self._record(Touch.of("sql", f"ran {' '.join(query.split())}", Cited(behind, shared)))
        columns = {
            name: [Exact(row[at]) if isinstance(row[at], float) else row[at] for row in outcome.rows]
            for at, name in enumerate(names)
        }
        return Computed(Heading("result"), columns, behind, shared)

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


def _remarked(store: Store, name: str) -> Column:
    column = store.column(name)
    for note in column.notes:
        warn(f'{store.heading.name}: "{name}": {note}')
    return column


def _unambiguous(tables: Collection[Mapping[str, Column]]) -> dict[str, Column]:
    """The columns by name in lower case, without the names that mean different ones in two tables."""
    found: dict[str, Column] = {}
    shared = set()
    for name, column in (item for columns in tables for item in columns.items()):
        if found.setdefault(name.lower(), column) is not column:
            shared.add(name.lower())
    return {name: column for name, column in found.items() if name not in shared}
