"""Typed tables as a source, whose text has a line for each row."""

import io
import json
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rlm.ingest import limits
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import one_line, pipe_row
from rlm_tools.documents.source import LineOrigin, Source, TypedTable
from rlm_tools.tables.bulk.arrays import buffers_of
from rlm_tools.tables.names import unique_names

BATCH_ROWS = 20_000


class TableWriter:
    """Collects the tables of one file, within the limits for what a file may unpack to."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self._text, self._lines = name, io.BytesIO(), 0
        self._max_bytes = min(limits.MAX_INPUT_BYTES, limits.max_unpacked(size))
        self._tables: list[TypedTable] = []
        self._origins: list[LineOrigin] = []
        self.notes: list[str] = []

    def check(self, size: int) -> None:
        if self._text.tell() + size > self._max_bytes:
            raise limits.over_limit("its size as text", self._max_bytes)

    def add(self, name: str, rows: Any, keys: Sequence[tuple[str, str, str]] = ()) -> None:
        """A table with no `name` is named after its file."""
        title = one_line(name) or PurePath(self._name).stem
        if rows.num_columns > limits.MAX_TABLE_COLUMNS:
            self.notes.append(f"{title}: columns beyond the first {limits.MAX_TABLE_COLUMNS:,} are left out")
            rows = rows.select(range(limits.MAX_TABLE_COLUMNS))
        names = unique_names(rows.column_names)
        rows = rows.rename_columns(names)
        self._text.write(f"# {title}\n\n{pipe_row(names)}\n{pipe_row(['---'] * len(names))}\n".encode())
        self._origins += [
            LineOrigin(self._lines + 1, sheet=title),
            LineOrigin(self._lines + 5, sheet=title, row=1),
        ]
        self._tables.append(TypedTable(name, self._lines + 3, rows, tuple(keys)))
        for batch in rows.to_batches(BATCH_ROWS):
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


def value_text(value: object) -> str | None:
    if isinstance(value, bytes):
        return f"<{len(value)} bytes>"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=value_text)
    return None if value is None else str(value)
