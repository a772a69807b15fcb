"""One row of a table."""

from collections.abc import Iterator, KeysView, Mapping
from functools import cached_property
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.tool_use import MAX_RECORDED_LINES
from rlm_tools.results.tool_warnings import advise, warn
from rlm_tools.tables.operations.data_warnings import concerns_cell
from rlm_tools.tables.operations.selection import Selection
from rlm_tools.tables.store import ResultStore, Store

_ALWAYS_NOTED = 1000
_NOTED_EVERY = 50


class _UsedColumn:
    """A column as the rows of one loop read it."""

    def __init__(self, store: Store, name: str, corpus: Corpus | None) -> None:
        self._name, self._column, self._whole = name, store.column(name), Selection.whole(store, corpus)
        self._uses = 0

    def value(self, row: int) -> Any:
        value = self._column.values[row]
        if (value is None or self._column.notes) and concerns_cell(self._column, row):
            self._uses += 1
            # Rows that were printed may later give the answer, so a warning is repeated: at first always,
            # then now and then, which spares a long loop.
            if self._uses <= _ALWAYS_NOTED or self._uses % _NOTED_EVERY == 0:
                for text in self._warnings:
                    warn(text)
        return value

    @cached_property
    def _warnings(self) -> list[str]:
        return self._whole.warnings(self._name, self._column, "shown")


class _Names(KeysView[str]):
    """A row's keys. Unlike iterating over the row, as unpacking does, reading these gives no warning."""

    def __init__(self, row: "Row", names: list[str]) -> None:
        super().__init__(row)
        self._names = names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)


class Row(Mapping[str, Any]):
    """Typed values by column: `row["price"]`, `row.price` or `row[0]`.

    `row.source_line` is its line within its file, and `row.line_num` that over all files.
    """

    __slots__ = ("_corpus", "_index", "_is_read", "_store", "_used")

    def __init__(self, store: Store, index: int, used: dict[str | int, Any], corpus: Corpus | None) -> None:
        # `used` is shared by the rows of one loop, so that a column is looked up once.
        self._store, self._index, self._used, self._corpus = store, index, used, corpus
        self._is_read = False

    @property
    def line_num(self) -> int:
        return self._store.lines()[self._index]

    @property
    def line_nums(self) -> list[int]:
        """The first of the lines behind it. A row of a join or a group has several."""
        return list(self._store.lines_behind([self._index])[:MAX_RECORDED_LINES])

    @property
    def source_line(self) -> int:
        return self._corpus.place(self.line_num).line if self._corpus and self.line_num else self.line_num

    def __getitem__(self, name: str | int) -> Any:
        self._is_read = True
        if name not in self._used:
            if name in ("line_num", "source_line") and name not in self._store.names():
                return getattr(self, name)
            known = self._store.names()[name] if isinstance(name, int) else self._store.find(name)
            self._used[name] = _UsedColumn(self._store, known, self._corpus)
        return self._used[name].value(self._index)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __iter__(self) -> Iterator[str]:
        # Code that takes a row for a tuple, as in `name, total = row`, gets names and reads no cell.
        self._is_read = False
        yield from self._store.names()
        if isinstance(self._store, ResultStore) and not self._is_read:
            warn("a row was unpacked or listed, which gives the names of its columns and not its cells")
            advise("row.values() gives the cells, and row.keys() the names")

    def keys(self) -> KeysView[str]:
        return _Names(self, self._store.names())

    def __len__(self) -> int:
        return len(self._store.names())

    def __repr__(self) -> str:
        if self._store.is_sampled:  # typing every column of a large table would take far too long
            return repr({name: self._store.cell(name, self._index) for name in self.keys()})
        return repr(dict(self))
