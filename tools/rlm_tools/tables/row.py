"""One row of a table."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from rlm_tools.documents.corpus import Corpus
from rlm_tools.results.touch import MAX_TOUCHED_LINES, warn
from rlm_tools.tables.store import Store

_ALWAYS_NOTED = 1000
_NOTED_EVERY = 50


class Row(Mapping[str, Any]):
    """Typed values by column: `row["price"]`, `row.price` or `row[0]`.

    `row.source_line` is its line within its file, and `row.line_num` that over all files.
    """

    __slots__ = ("_corpus", "_index", "_store", "_used")

    def __init__(self, store: Store, index: int, used: dict[str | int, Any], corpus: Corpus | None) -> None:
        # `used` is shared by the rows of one loop, so that a column is looked up once.
        self._store, self._index, self._used, self._corpus = store, index, used, corpus

    @property
    def line_num(self) -> int:
        return self._store.lines()[self._index]

    @property
    def line_nums(self) -> list[int]:
        """The first of the lines behind it. A row of a join or a group has several."""
        return list(self._store.lines_behind([self._index])[:MAX_TOUCHED_LINES])

    @property
    def source_line(self) -> int:
        return self._corpus.place(self.line_num).line if self._corpus and self.line_num else self.line_num

    def __getitem__(self, name: str | int) -> Any:
        if name not in self._used:
            if name in ("level", "line_num", "source_line") and name not in self._store.names():
                if name != "level":
                    return getattr(self, name)
                if self._store.heading.is_log:  # the log has no such column, and so the entry no level
                    return None
            known = self._store.names()[name] if isinstance(name, int) else self._store.find(name)
            column = self._store.column(known)
            self._used[name] = column.values, [f'"{known}": {note}' for note in column.notes], count()
        values, notes, uses = self._used[name]
        # Rows that were printed may later give the answer, so a note is repeated: at first always, then now
        # and then, which spares a long loop.
        if notes and ((use := next(uses)) < _ALWAYS_NOTED or use % _NOTED_EVERY == 0):
            for note in notes:
                warn(note)
        return values[self._index]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._store.names())

    def __len__(self) -> int:
        return len(self._store.names())

    def __repr__(self) -> str:
        if self._store.is_sampled:  # typing every column of a large table would take far too long
            return repr({name: self._store.cell(name, self._index) for name in self})
        return repr(dict(self))
