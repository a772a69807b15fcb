"""Read-only SQL over the tables. Only the tables and columns that a query names are copied into SQLite."""

import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from datetime import date
from typing import Any

from rlm_tools.deferred import deferred_pattern
from rlm_tools.numbers import Exact
from rlm_tools.tables.catalog import Catalog, sql_name
from rlm_tools.tables.grid import column_names
from rlm_tools.tables.messages import with_message_parts
from rlm_tools.tables.sql_times import TIME_FUNCTIONS
from rlm_tools.tables.store import Computed, Heading, Store
from rlm_tools.tables.summaries import REDUCERS
from rlm_tools.touch import Recorder, Touch, warn

DEFAULT_TABLE = "t"

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_AFFINITY = {"number": "NUMERIC", "date": "TEXT", "text": "TEXT COLLATE NOCASE"}
_QUOTED = deferred_pattern(r"""'(?:[^']|'')*'|"((?:[^"]|"")*)"|`([^`]*)`|\[([^\]]*)\]|([\w$]+)""")
_ALL_COLUMNS = deferred_pattern(r"(?i)(?:select|distinct|[,.])\s*\*|\bnatural\b")
_FILTER = deferred_pattern(r"(?is)\bfrom\b.*?(?=\b(?:group\s+by|order\s+by|limit|window)\b|;|\Z)")


class _Sum:
    """SQLite's own SUM and AVG drift on decimals, and take text for 0."""

    reduce: Callable[[list[Any]], Any] = staticmethod(REDUCERS["sum"])

    def __init__(self) -> None:
        self._numbers: list[float] = []
        self._skipped: list[object] = []

    def step(self, value: object) -> None:
        if isinstance(value, int | float):
            self._numbers.append(value)
        elif value is not None:
            self._skipped.append(value)

    def finalize(self) -> Any:
        if self._skipped:
            warn(f"values that are no numbers were left out, such as {self._skipped[0]!r}")
        return _storable(self.reduce(self._numbers)) if self._numbers else None


class _Mean(_Sum):
    reduce = staticmethod(lambda numbers: float(REDUCERS["mean"](numbers)))


class _Median(_Sum):
    reduce = staticmethod(REDUCERS["median"])


def _storable(value: Any) -> Any:
    if isinstance(value, date) or (isinstance(value, int) and abs(value) >= 2**63):
        return str(value)
    return value


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _copy(db: sqlite3.Connection, name: str, store: Store, query: str, words: set[str]) -> None:
    """A column answers to its own name and to that name without spaces or signs."""
    lines, everything = store.lines(), _ALL_COLUMNS.search(query)
    sources: dict[str, tuple[str, str]] = {}
    for column in store.names():
        for spelling in (column, sql_name(column)):
            if spelling.lower() in words or (everything and spelling == column):
                sources.setdefault(spelling.lower(), (spelling, column))
    columns = {spelling: store.column(column) for spelling, column in sources.values()}
    for note in (
        *store.notes(),
        *(f'"{key}": {note}' for key, each in columns.items() for note in each.notes),
    ):
        warn(f"{store.heading.name}: {note}")
    declared = [f"{_quote(key)} {_AFFINITY[column.type]}" for key, column in columns.items()]
    values = [map(_storable, column.values) for column in columns.values()]
    if not declared or ("line_num" in words and "line_num" not in sources):
        declared.append("line_num")
        values.append(map(int, lines))
    db.execute(f"CREATE TABLE {_quote(name)} ({', '.join(declared)})")
    db.executemany(
        f"INSERT INTO {_quote(name)} VALUES ({', '.join('?' * len(values))})", zip(*values, strict=True)
    )


def _connect(query: str) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None)
    db.execute("PRAGMA temp_store = MEMORY")  # the worker can open no file, not even to sort
    if not re.search(r"(?i)\bover\b", query):  # as window functions, they have to stay SQLite's
        db.create_aggregate("sum", 1, _Sum)
        db.create_aggregate("avg", 1, _Mean)
    db.create_aggregate("median", 1, _Median)
    db.create_function(
        "regexp", 2, lambda form, text: text is not None and bool(re.search(form, str(text), re.I))
    )
    for (name, arguments), function in TIME_FUNCTIONS.items():
        db.create_function(name, arguments, function, deterministic=True)
    # Python runs signal handlers, and so a cell's timeout, only when it has control.
    db.set_progress_handler(lambda: None, 100_000)
    return db


def _lines_read(db: sqlite3.Connection, query: str, stores: Sequence[Store]) -> Sequence[int]:
    """The lines that pass a plain query's WHERE. For any other query, all lines of its tables."""
    source = _FILTER.search(query)
    if source and len(stores) == 1 == len(re.findall(r"(?i)\bselect\b", query)):
        try:
            return stores[0].lines_behind([row - 1 for (row,) in db.execute(f"SELECT _rowid_ {source[0]}")])
        except sqlite3.Error:  # the filter leans on the rest of the query
            pass
    return [line for store in stores for line in store.lines()]


def run_query(query: str, catalog: Catalog, record: Recorder, given: Mapping[str, Store]) -> Store:
    """`given` are further tables, which hide those of the files that have the same name."""
    tokens = [match for match in _QUOTED.finditer(query) if match.lastindex]
    words = {match[match.lastindex or 0].replace('""', '"').lower() for match in tokens}
    stores = {store.heading.name: store for store in catalog.all if store.heading.name in words}
    stores |= {name.lower(): store for name, store in given.items()}
    if DEFAULT_TABLE not in stores and re.search(rf"(?i)\b(?:from|join)\s+{DEFAULT_TABLE}\b", query):
        stores[DEFAULT_TABLE] = catalog.find(None)
    # Neither a keyword in capitals, a function nor a table can be a part of a log's messages.
    columns = {match[4] for match in tokens if match[4] and query[match.end() : match.end() + 1] != "("}
    columns = {name for name in columns if name.islower() and name not in stores}
    for name, store in stores.items():
        if store.heading.is_log:
            stores[name] = with_message_parts(store, columns)
    # SQLite takes a misspelt "name" for a string, but a misspelt `name` for the error that it is.
    strict = _QUOTED.sub(lambda match: _as_name(match, query), query)
    with closing(_connect(query)) as db:
        for name, store in stores.items():
            _copy(db, name, store, query, words)
        db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READS else sqlite3.SQLITE_DENY)
        try:
            cursor = db.execute(strict)
            rows = cursor.fetchall()
        except sqlite3.Error as error:
            if str(error) == "interrupted":  # SQLite swallowed what the signal handler raised
                raise TimeoutError("the query took too long") from None
            raise ValueError(_explain(error, catalog, list(stores.values()))) from None
        names = column_names([entry[0].replace("`", '"') for entry in cursor.description or ()])
        lines = _lines_read(db, strict, list(stores.values()))
    if "/" in _QUOTED.sub("", query) and not re.search(r"(?i)\d\.\d|\b(?:real|float|avg)\b", query):
        warn("SQLite drops the fraction when it divides whole numbers: write 1.0 * a / b to keep it")
    if stores:
        record(Touch.of("sql", f"ran {' '.join(query.split())}", lines))
    typed = [[Exact(value) if isinstance(value, float) else value for value in row] for row in rows]
    columns = {name: [row[at] for row in typed] for at, name in enumerate(names)}
    return Computed(Heading("result"), columns, [lines] * len(rows))


def _as_name(token: re.Match[str], query: str) -> str:
    is_value = re.search(r"(?i)(?:[=<>]|\blike|\bthen|\belse|\bin\s*\([^()]*)\s*$", query[: token.start()])
    if token[1] is None or is_value or "%" in token[1][:1]:
        return token[0]
    return "`" + token[1].replace('""', '"').replace("`", "``") + "`"


def _explain(error: sqlite3.Error, catalog: Catalog, stores: Sequence[Store]) -> str:
    problem = str(error)
    if "authoriz" in problem:
        return "sql() only reads: write one SELECT"
    if problem.startswith("no such table"):
        return f"{problem}. The tables are: {catalog.listing(catalog.all)}; {DEFAULT_TABLE} is the largest"
    if problem.startswith("no such column"):
        names = [_quote(name) for store in stores for name in store.names()[:60]]
        return f"{problem}. The columns are: {', '.join(names)}"
    return f"SQLite cannot run this query: {problem}"
