"""Copying the columns that a query names into SQLite, where later queries can reuse them."""

import re
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from rlm_tools.documents.corpus import Corpus
from rlm_tools.sql import storage
from rlm_tools.sql.functions import read_only
from rlm_tools.sql.syntax import Tokens, names_in, placed_tokens, quote, text_of, word_at
from rlm_tools.tables.columns import Column
from rlm_tools.tables.names import sql_name
from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import Mapped, Numbers
from rlm_tools.values.numbers import Exact

# A query can name these columns of any table.
PLACE_COLUMNS = ("line_num", "source_line", "row_num")


def named_columns(store: Store, words: Collection[str], everything: bool = False) -> dict[str, str]:
    """The store's columns that are among `words`, as {spelling in the query: name in the store}.

    "Unit Price" can also be spelled unit_price, unless another column has that name.
    """
    names = store.names()
    own = {name.lower() for name in names}
    found: dict[str, tuple[str, str]] = {}
    for name in names:
        if everything or name.lower() in words:
            found.setdefault(name.lower(), (name, name))
        if (plain := sql_name(name)) in words and plain not in own:
            found.setdefault(plain, (plain, name))
    return dict(found.values())


@dataclass
class QueryColumns:
    """The columns that a query uses, and their `names` in the store: by table, then by the query's spelling.

    Integers too long for SQLite are copied as text. `long_integers` maps that text back to the numbers.
    """

    columns: dict[str, dict[str, Column]] = field(default_factory=dict)
    names: dict[str, dict[str, str]] = field(default_factory=dict)
    long_integers: dict[object, object] = field(default_factory=dict)

    def add(self, table: str, spelling: str, name: str, column: Column) -> None:
        entries, codes = column.distinct()
        may_be_long = column.type == "number" and not isinstance(entries.values, Numbers)
        if may_be_long and any(map(storage.is_too_long, entries.values)):
            texts = [None if value is None else str(value) for value in entries.values]
            self.long_integers.update(zip(texts, entries.values, strict=True))
            column = Column("text", texts, [text or "" for text in texts]).spread(codes)
        self.columns[table][spelling], self.names[table][spelling] = column, name

    def restored(self, values: Sequence[object]) -> list[object]:
        """A column of SQLite's result, with long integers and exact decimals as a `Table` holds them."""
        if self.long_integers and all(value is None or value in self.long_integers for value in values):
            return list(map(self.long_integers.get, values))
        return [Exact(value) if isinstance(value, float) else value for value in values]

    def by_name(self) -> dict[str, Column]:
        """The columns by lower-case name, without the names that mean different columns in two tables."""
        found: dict[str, Column] = {}
        shared = set()
        for columns in self.columns.values():
            for name, column in columns.items():
                if found.setdefault(name.lower(), column) is not column:
                    shared.add(name.lower())
        return {name: column for name, column in found.items() if name not in shared}


class Copies:
    def __init__(self, db: sqlite3.Connection, corpus: Corpus) -> None:
        self._db, self._corpus = db, corpus
        self._present: dict[str, tuple[Store, list[str]]] = {}

    def prepare(self, tokens: Tokens, stores: Mapping[str, Store]) -> QueryColumns:
        """Copy what is not there yet, once SQLite has accepted the query."""
        everything = _takes_all_columns(tokens)
        used = self._wanted(names_in(tokens), stores, everything)
        for table in self._present.keys() - stores.keys():
            self._db.execute(f"DROP TABLE IF EXISTS {quote(table)}")
            del self._present[table]
        empty = {t for t, store in stores.items() if not self._holds(t, store, used.columns[t], everything)}
        while True:
            for table in empty:
                self._present[table] = stores[table], []
                storage.create(self._db, table, used.columns[table] or self._any_column(stores[table]))
            if not (missing := self._missing_column(tokens)):
                break
            empty.update(_add_unlisted_column(used, stores, missing))
        for table in empty:
            columns = used.columns[table] or self._any_column(stores[table])
            stores[table].before_copying()
            storage.fill(self._db, table, columns.values())
            self._present[table] = stores[table], list(columns)
        return used

    def _wanted(self, words: set[str], stores: Mapping[str, Store], everything: bool) -> QueryColumns:
        used = QueryColumns({table: {} for table in stores}, {table: {} for table in stores})
        for table, store in stores.items():
            for spelling, name in named_columns(store, words, everything).items():
                used.add(table, spelling, name, store.column(name))
            for name in PLACE_COLUMNS:
                if name in words and name not in map(str.lower, used.columns[table]):
                    used.columns[table][name] = self._place_column(store, name)
        return used

    def _place_column(self, store: Store, name: str) -> Column:
        numbers = store.lines()
        if name == "row_num":
            numbers = range(1, len(numbers) + 1)
        elif name == "source_line":
            numbers = Mapped(lambda line: line and self._corpus.place(line).line, numbers)
        return Column("number", numbers, Mapped(str, numbers))

    def _any_column(self, store: Store) -> dict[str, Column]:
        """A placeholder, since SQLite cannot create a table with no columns."""
        return {"row_num": self._place_column(store, "row_num")}

    def _holds(self, table: str, store: Store, columns: Collection[str], everything: bool) -> bool:
        origin, present = self._present.get(table, (None, []))
        if origin is not store or not present:
            return False
        if everything or store.info.is_log:  # A log's unlisted columns are remade, to repeat their notes.
            return present == list(columns)
        return set(columns) <= set(present)

    def _missing_column(self, tokens: Tokens) -> str | None:
        try:
            with read_only(self._db):
                self._db.execute(f"EXPLAIN {text_of(tokens)}").close()
        except sqlite3.OperationalError as error:
            if not str(error).startswith("no such column: "):
                raise
            return str(error).removeprefix("no such column: ")
        return None


def _takes_all_columns(tokens: Tokens) -> bool:
    for level, at, token in placed_tokens(tokens):
        is_star = token.text == "*" and word_at(level, at - 1) in ("select", "distinct", "all", ",", ".")
        if is_star or token.word == "natural":
            return True
    return False


def _add_unlisted_column(used: QueryColumns, stores: Mapping[str, Store], missing: str) -> list[str]:
    """Add `missing` to the logs that can make it, and give their names. Making all in advance is too slow."""
    unqualified = missing.partition(".")[2] if re.fullmatch(r"\w+\.\w+", missing) else missing
    for name in dict.fromkeys((unqualified, missing)):
        logs = [t for t, store in stores.items() if name not in used.columns[t] and store.has_unlisted(name)]
        for table in logs:
            used.add(table, name, name, stores[table].column(name))
        if logs:
            return logs
    raise sqlite3.OperationalError(f"no such column: {missing}")
