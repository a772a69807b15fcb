"""The tables and views of a SQLite database."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import pyarrow as pa

from rlm.ingest.databases.writer import TableWriter, value_text
from rlm.ingest.limits import MB, Unreadable
from rlm.ingest.markdown import one_line
from rlm_tools.documents.source import Source

_VIEW_SECONDS, _VIEW_SECONDS_PER_MB = 3, 0.5


def read_sqlite(name: str, data: bytes) -> tuple[Source, list[str]]:
    """Reads a copy in memory, so that the file is never written to or locked."""
    out = TableWriter(name, len(data))
    with closing(sqlite3.connect(":memory:")) as db:
        db.text_factory = lambda text: text.decode(errors="backslashreplace")
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, max(len(data), MB))
        try:
            # A copy in memory cannot be in WAL mode, which these two bytes of the header declare.
            db.deserialize(data if data[18:20] == b"\1\1" else data[:18] + b"\1\1" + data[20:])
            db.executescript("PRAGMA query_only = 1; PRAGMA trusted_schema = 0; PRAGMA cell_size_check = 1")
            for table in _names(db, "type = 'table' AND rootpage IS NOT 0"):
                out.add(table, _select_all(db, table, out), _foreign_keys(db, table))
            _add_views(db, out, _VIEW_SECONDS + _VIEW_SECONDS_PER_MB * len(data) / MB)
        except (sqlite3.Error, UnicodeError) as error:
            raise Unreadable(f"a damaged SQLite database ({one_line(str(error))})") from error
    return out.source()


def _names(db: sqlite3.Connection, condition: str) -> list[str]:
    query = f"SELECT name FROM sqlite_master WHERE ({condition}) AND name NOT GLOB 'sqlite_*' ORDER BY rowid"
    return [name for (name,) in db.execute(query)]


def _add_views(db: sqlite3.Connection, out: TableWriter, seconds: float) -> None:
    """Views and virtual tables are computed, and so may fail or never end."""
    views = _names(db, "type = 'view' OR (type = 'table' AND rootpage = 0)")
    deadline = time.thread_time() + seconds
    db.set_progress_handler(lambda: time.thread_time() > deadline, 10_000)
    for view in views:
        try:
            out.add(view, _select_all(db, view, out))
        except (sqlite3.OperationalError, sqlite3.DataError) as error:
            why = f"views may take {seconds:.0f} s in all" if str(error) == "interrupted" else error
            out.notes.append(f"{one_line(view)} is left out ({why})")


def _select_all(db: sqlite3.Connection, table: str, out: TableWriter) -> Any:
    cursor = db.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
    parts: list[list[Any]] = [[] for _ in cursor.description]
    size = 0
    while rows := cursor.fetchmany(200 if size < MB else 2000):
        for part, values in zip(parts, zip(*rows, strict=True), strict=True):
            part.append(_from_python(values))
            size += part[-1].nbytes
        out.check(size)
    return pa.table(list(map(_of_one_type, parts)), [entry[0] for entry in cursor.description])


def _from_python(values: Sequence[Any]) -> Any:
    """The values as an Arrow array. SQLite lets a column mix numbers and texts: then all become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int} or kinds == {float} or kinds == {str}:
        return pa.array(values)
    if kinds == {int, float} and all(abs(value) <= 2**53 for value in values if isinstance(value, int)):
        return pa.array(values, pa.float64())
    return pa.array(list(map(value_text, values)), pa.string())


def _of_one_type(parts: list[Any]) -> Any:
    kinds = {part.type for part in parts} - {pa.null()}
    if len(kinds) == 1:
        kind = kinds.pop()
    elif kinds == {pa.int64(), pa.float64()}:
        kind = pa.float64()
    else:
        kind = pa.string()
    try:
        return pa.chunked_array([part.cast(kind) for part in parts], kind)
    except pa.ArrowInvalid:  # whole numbers that a float would round
        return pa.chunked_array([part.cast(pa.string()) for part in parts])


def _foreign_keys(db: sqlite3.Connection, table: str) -> list[tuple[str, str, str]]:
    """Each key as (column, other table, its column). A key that names no column means the primary key."""
    query = """
        SELECT key."from", master.name, coalesce(key."to", (
            SELECT name FROM pragma_table_info(key."table") WHERE pk = key.seq + 1))
        FROM pragma_foreign_key_list(?) AS key JOIN sqlite_master AS master
        ON master.name = key."table" COLLATE NOCASE AND master.type = 'table'"""
    return [key for key in db.execute(query, [table]) if key[2]]
