"""Copying the columns that a query names into SQLite."""

import math
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date
from itertools import chain, islice
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.sql.syntax import quote
from rlm_tools.tables.columns import Column
from rlm_tools.tables.names import sql_name
from rlm_tools.tables.queries.conditions import fold, has_versions
from rlm_tools.tables.store import Store
from rlm_tools.tables.vectors import Mapped, Numbers, picked

PLACE_COLUMNS = ("line_num", "source_line", "row_num")
_PARAMETERS = 990
# Beyond this many different texts, Python's collations would be too slow.
_COLLATED_TEXTS = 20_000


def named_columns(store: Store, words: Collection[str], everything: bool) -> dict[str, str]:
    """The store's columns by the spelling that a query has for them.

    A column also answers to its name without spaces or signs, unless that is another column's own.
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


def place_columns(store: Store, corpus: Corpus) -> dict[str, Sequence[int]]:
    """The columns that every table has for the asking."""
    lines = store.lines()
    own_lines = Mapped(lambda line: line and corpus.place(line).line, lines)
    return dict(zip(PLACE_COLUMNS, (lines, own_lines, range(1, len(lines) + 1)), strict=True))


def create(db: sqlite3.Connection, name: str, columns: Mapping[str, Column]) -> None:
    declared = ", ".join(f"{quote(key)} {_declaration(column)}" for key, column in columns.items())
    db.execute(f"DROP TABLE IF EXISTS {quote(name)}")
    db.execute(f"CREATE TABLE {quote(name)} ({declared})")


def _declaration(column: Column) -> str:
    if column.type != "text":
        return "NUMERIC" if column.type == "number" else "TEXT"
    entries = column.distinct()[0]
    if len(entries.values) <= _COLLATED_TEXTS:
        if has_versions(entries):
            return "TEXT COLLATE versions"
        # NOCASE knows only ASCII, so it would keep "Köln" apart from "KÖLN".
        others = {
            value.encode().lower()
            for value in entries.values
            if isinstance(value, str) and not value.isascii()
        }
        if len({fold(value.decode()) for value in others}) < len(others):
            return "TEXT COLLATE folded"
    return "TEXT COLLATE NOCASE"


def fill(db: sqlite3.Connection, name: str, columns: Collection[Column]) -> None:
    """Many rows a statement, which is three times as quick as one."""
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
    return picked(values if isinstance(values, range) else Mapped(_stored, values), codes)


def _stored(value: Any) -> Any:
    """SQLite stores NaN as NULL. The driver takes that, and a plain float, far more quickly."""
    if value is None:
        return math.nan
    if isinstance(value, date) or (isinstance(value, int) and abs(value) >= 2**63):
        return str(value)
    return float(value) if isinstance(value, float) else value
