"""Parquet and Arrow files."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rlm.ingest.databases.writer import BATCH_ROWS, TableWriter, value_text
from rlm.ingest.limits import Unreadable
from rlm.ingest.markdown import one_line
from rlm_tools.documents.source import Source

_SECONDS_IN = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def read_columnar(name: str, data: bytes) -> tuple[Source, list[str]]:
    out, is_parquet = TableWriter(name, len(data)), data.startswith(b"PAR")
    if data.startswith(b"PARE"):
        raise Unreadable("an encrypted Parquet file; save a copy without encryption")
    try:
        schema, batches = _parquet(data, out) if is_parquet else _arrow(data)
        size, checked = 0, []
        for batch in batches:
            batch.validate(full=True)
            size += max(batch.nbytes, len(batch))
            out.check(size)
            checked.append(batch)
        rows = pa.Table.from_batches(checked, schema)
        while any(pa.types.is_struct(field.type) for field in rows.schema):
            rows = rows.flatten()
        if rows.num_columns:
            out.add("", pa.table(list(map(_with_basic_type, rows.columns)), rows.column_names))
    except (pa.ArrowException, OSError, ValueError) as error:
        kind = "Parquet" if is_parquet else "Arrow"
        raise Unreadable(f"a damaged or encrypted {kind} file ({one_line(str(error))[:120]})") from error
    return out.source()


def _parquet(data: bytes, out: TableWriter) -> tuple[Any, Iterable[Any]]:
    from pyarrow import parquet  # Slow to import.

    file = parquet.ParquetFile(pa.BufferReader(data))
    out.check(file.metadata.num_rows * file.metadata.num_columns * 3)
    out.check(sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups)))
    return file.schema_arrow, file.iter_batches(BATCH_ROWS, use_threads=False)


def _arrow(data: bytes) -> tuple[Any, Iterator[Any]]:
    if not data.startswith(b"ARROW1"):
        stream = pa.ipc.open_stream(data)
        return stream.schema, iter(stream)
    file = pa.ipc.open_file(data)
    return file.schema, map(file.get_batch, range(file.num_record_batches))


def _with_basic_type(column: Any) -> Any:
    """The column as numbers, booleans, times or text. A duration becomes text, such as "90 s"."""
    kind, types = column.type, pa.types
    if types.is_dictionary(kind):
        return _with_basic_type(column.cast(kind.value_type))
    if types.is_duration(kind):
        seconds = pc.divide(column.cast(pa.int64()).cast(pa.float64(), safe=False), _SECONDS_IN[kind.unit])
        return pc.binary_join_element_wise(seconds.cast(pa.string()), " s", "")
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return column.cast(pa.string())
    if types.is_decimal(kind):
        # Arrow's validation accepts a scale that is out of range, but this cast raises for it.
        column.drop_null()[:1].cast(pa.string()).cast(pa.float64())
        return column
    is_time = types.is_temporal(kind) and not types.is_interval(kind)
    if is_time or types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind):
        return column
    return pa.chunked_array([list(map(value_text, part.to_pylist())) for part in column.chunks], pa.string())
