"""SQLite, Parquet and Arrow files: their tables with their types, and as text a line a row."""

import io
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import PurePath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rlm.ingest import limits
from rlm.ingest.limits import MB, Unreadable
from rlm.ingest.markdown import one_line
from rlm_tools.documents.source import Origin, Source, TypedTable
from rlm_tools.tables.bulk.arrays import buffers_of
from rlm_tools.tables.names import column_names

_BATCH_ROWS = 20_000
_VIEW_SECONDS, _VIEW_SECONDS_A_MB = 3, 0.5
_SECONDS_IN = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class _Writer:
    """Collects the tables of one file, within the limits for what a file may unpack to."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self._text, self._lines = name, io.BytesIO(), 0
        self.room = min(
            limits.MAX_INPUT_BYTES, max(limits.UNPACKED_FLOOR_BYTES, limits.MAX_PACKING_RATIO * size)
        )
        self._tables: list[TypedTable] = []
        self._origins: list[Origin] = []
        self.notes: list[str] = []

    def check(self, size: int) -> None:
        if self._text.tell() + size > self.room:
            raise limits.too_large("its size as text", self.room)

    def add(self, name: str, rows: Any, keys: Sequence[tuple[str, str, str]] = ()) -> None:
        """A table with no `name` is named after its file."""
        title = one_line(name) or PurePath(self._name).stem
        if rows.num_columns > limits.MAX_TABLE_COLUMNS:
            self.notes.append(f"{title}: columns beyond the first {limits.MAX_TABLE_COLUMNS:,} are left out")
            rows = rows.select(range(limits.MAX_TABLE_COLUMNS))
        names = column_names(rows.column_names)
        rows = rows.rename_columns(names)
        head = [f"# {title}", "", " | ".join(["", *(n.replace("|", "\\|") for n in names), ""]).strip()]
        self._text.write("\n".join([*head, "| --- " * len(names) + "|\n"]).encode())
        self._origins += [Origin(self._lines + 1, sheet=title), Origin(self._lines + 5, sheet=title, row=1)]
        self._tables.append(TypedTable(name, self._lines + 3, rows, tuple(keys)))
        for batch in rows.to_batches(_BATCH_ROWS):
            cells = [_on_one_line(column.cast(pa.string()).fill_null("")) for column in batch.columns]
            lines = pc.binary_join_element_wise("| ", pc.binary_join_element_wise(*cells, " | "), " |\n", "")
            self.check(lines.nbytes)
            self._text.write(buffers_of(lines)[0])
        self._text.write(b"\n")
        self._lines += len(rows) + 5

    def source(self) -> tuple[Source, list[str]]:
        if not self._tables:
            raise Unreadable(
                f"no table could be read ({self.notes[0]})" if self.notes else "it holds no table"
            )
        text, origins = self._text.getvalue(), tuple(self._origins)
        return Source(self._name, text, "markdown", origins, tables=tuple(self._tables)), self.notes


def _on_one_line(cells: Any) -> Any:
    data = buffers_of(cells)[0].tobytes()
    for char, written in (("\n", " "), ("\r", " "), ("|", "\\|")):
        if char.encode() in data:
            cells = pc.replace_substring(cells, char, written)
    return cells


def read_sqlite(name: str, data: bytes) -> tuple[Source, list[str]]:
    """From a copy in memory, so that the file is never written to or locked."""
    out = _Writer(name, len(data))
    with closing(sqlite3.connect(":memory:")) as db:
        db.text_factory = lambda text: text.decode(errors="backslashreplace")
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, max(len(data), MB))
        try:
            # A copy in memory cannot be in WAL mode, which these two bytes of the header declare.
            db.deserialize(data if data[18:20] == b"\1\1" else data[:18] + b"\1\1" + data[20:])
            db.executescript("PRAGMA query_only = 1; PRAGMA trusted_schema = 0; PRAGMA cell_size_check = 1")
            listed = db.execute(
                "SELECT name, type = 'view' OR rootpage = 0 FROM sqlite_master"
                " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 2, rowid"
            ).fetchall()
            seconds = _VIEW_SECONDS + _VIEW_SECONDS_A_MB * len(data) / MB
            deadline = None
            for table, is_computed in listed:
                if is_computed and deadline is None:  # a view may never end
                    deadline = time.thread_time() + seconds
                    db.set_progress_handler(lambda end=deadline: time.thread_time() > end, 10_000)  # type: ignore[misc]
                try:
                    out.add(table, _select_all(db, table, out), _foreign_keys(db, table))
                except (sqlite3.OperationalError, sqlite3.DataError) as error:
                    if not is_computed:
                        raise
                    why = f"views may take {seconds:.0f} s in all" if str(error) == "interrupted" else error
                    out.notes.append(f"{one_line(table)} is left out ({why})")
        except (sqlite3.Error, UnicodeError) as error:
            raise Unreadable(f"a damaged SQLite database ({one_line(str(error))})") from error
    return out.source()


def _select_all(db: sqlite3.Connection, table: str, out: _Writer) -> Any:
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
    """SQLite lets every cell have a type of its own."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int} or kinds == {float} or kinds == {str}:
        return pa.array(values)
    if kinds == {int, float} and all(abs(value) <= 2**53 for value in values if isinstance(value, int)):
        return pa.array(values, pa.float64())
    return pa.array(list(map(_as_text, values)), pa.string())


def _as_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_as_text)
    return None if value is None else str(value)


def _of_one_type(parts: list[Any]) -> Any:
    kinds = {part.type for part in parts} - {pa.null()}
    kind = (
        kinds.pop()
        if len(kinds) == 1
        else pa.float64()
        if kinds == {pa.int64(), pa.float64()}
        else pa.string()
    )
    try:
        return pa.chunked_array([part.cast(kind) for part in parts], kind)
    except pa.ArrowInvalid:  # whole numbers that a float would round
        return pa.chunked_array([part.cast(pa.string()) for part in parts])


def _foreign_keys(db: sqlite3.Connection, table: str) -> list[tuple[str, str, str]]:
    """A key that names no column refers to the other table's primary key."""
    query = """
        SELECT key."from", master.name, coalesce(key."to", (
            SELECT name FROM pragma_table_info(key."table") WHERE pk = key.seq + 1))
        FROM pragma_foreign_key_list(?) AS key JOIN sqlite_master AS master
        ON master.name = key."table" COLLATE NOCASE AND master.type = 'table'"""
    return [key for key in db.execute(query, [table]) if key[2]]


def read_columnar(name: str, data: bytes) -> tuple[Source, list[str]]:
    out, is_parquet = _Writer(name, len(data)), data.startswith(b"PAR")
    if data.startswith(b"PARE"):
        raise Unreadable("an encrypted Parquet file; save a copy without encryption")
    try:
        schema, batches = _parquet(data, out) if is_parquet else _arrow(data)
        size, checked = 0, []
        for batch in batches:
            batch.validate(full=True)
            out.check(size := size + max(batch.nbytes, len(batch)))
            checked.append(batch)
        rows = pa.Table.from_batches(checked, schema)
        while any(pa.types.is_struct(field.type) for field in rows.schema):
            rows = rows.flatten()
        if rows.num_columns:
            out.add("", pa.table(list(map(_simple, rows.columns)), rows.column_names))
    except (pa.ArrowException, OSError, ValueError) as error:
        kind = "Parquet" if is_parquet else "Arrow"
        raise Unreadable(f"a damaged or encrypted {kind} file ({one_line(str(error))[:120]})") from error
    return out.source()


def _parquet(data: bytes, out: _Writer) -> tuple[Any, Iterable[Any]]:
    from pyarrow import parquet  # Slow to import.

    file = parquet.ParquetFile(pa.BufferReader(data))
    out.check(file.metadata.num_rows * file.metadata.num_columns * 3)
    out.check(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)))
    return file.schema_arrow, file.iter_batches(_BATCH_ROWS, use_threads=False)


def _arrow(data: bytes) -> tuple[Any, Iterator[Any]]:
    if not data.startswith(b"ARROW1"):
        stream = pa.ipc.open_stream(data)
        return stream.schema, iter(stream)
    file = pa.ipc.open_file(data)
    return file.schema, map(file.get_batch, range(file.num_record_batches))


def _simple(column: Any) -> Any:
    """As numbers, times or text. A duration is given in seconds."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _simple(column.cast(kind.value_type))
    if types.is_duration(kind):
        seconds = pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), _SECONDS_IN[kind.unit])
        return pc.binary_join_element_wise(seconds.cast(pa.string()), " s", "")
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return column.cast(pa.string())
    is_number = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    if is_number or types.is_boolean(kind) or (types.is_temporal(kind) and not types.is_interval(kind)):
        return column
    return pa.chunked_array([list(map(_as_text, part.to_pylist())) for part in column.chunks], pa.string())
