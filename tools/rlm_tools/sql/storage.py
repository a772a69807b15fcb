"""Columns as SQLite stores them."""

import math
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from itertools import chain, islice
from typing import Any

from rlm_tools.sql.syntax import quote
from rlm_tools.tables.columns import Column
from rlm_tools.tables.operations.ordering import clock_kind, special_order, text_key
from rlm_tools.tables.vectors import Mapped, Numbers, picked

_PARAMETERS = 990
# Beyond this many different texts, Python's collations would be too slow.
_COLLATED_TEXTS = 20_000


def is_too_long(value: object) -> bool:
    """SQLite's integers have 64 bits."""
    return isinstance(value, int) and abs(value) >= 2**63


def create(db: sqlite3.Connection, name: str, columns: Mapping[str, Column]) -> None:
    declared = ", ".join(f"{quote(key)} {_declaration(column)}" for key, column in columns.items())
    db.execute(f"DROP TABLE IF EXISTS {quote(name)}")
    db.execute(f"CREATE TABLE {quote(name)} ({declared})")


def _declaration(column: Column) -> str:
    if column.type != "text":
        return "NUMERIC" if column.type == "number" else "TEXT"
    entries = column.distinct()[0]
    if len(entries.values) <= _COLLATED_TEXTS:
        if kind := special_order(column) or clock_kind(column):
            return f"TEXT COLLATE {kind.__name__}"
        # NOCASE knows only ASCII, so it would keep "Köln" apart from "KÖLN".
        texts = (value for value in entries.values if isinstance(value, str))
        others = {text.encode().lower() for text in texts if not text.isascii()}
        if len({text_key(value.decode()) for value in others}) < len(others):
            return "TEXT COLLATE caseless"
    return "TEXT COLLATE NOCASE"


def fill(db: sqlite3.Connection, name: str, columns: Collection[Column]) -> None:
    """Insert many rows with each statement, which is three times as quick as one at a time."""
    width = len(columns)
    values = chain.from_iterable(zip(*map(_storable, columns), strict=True))
    row, size = f"({','.join('?' * width)})", max(_PARAMETERS // width, 1) * width
    rest: list[tuple[Any, ...]] = []

    def batches() -> Iterator[tuple[Any, ...]]:
        while len(batch := tuple(islice(values, size))) == size:
            yield batch
        rest.extend(batch[start : start + width] for start in range(0, len(batch), width))

    db.executemany(f"INSERT INTO {quote(name)} VALUES {','.join([row] * (size // width))}", batches())
    db.executemany(f"INSERT INTO {quote(name)} VALUES {row}", rest)


def _storable(column: Column) -> Iterator[Any]:
    entries, codes = column.distinct()
    values = entries.values
    if isinstance(values, Numbers):
        return picked(values.floats, codes)
    return picked(values if isinstance(values, range) else Mapped(stored, values), codes)


def stored(value: Any) -> Any:
    """The value to bind. None becomes NaN, which SQLite stores as NULL: plain floats bind far faster."""
    if value is None:
        return math.nan
    if isinstance(value, date) or is_too_long(value):
        return str(value)
    return float(value) if isinstance(value, float) else value
