"""Reads tables for the worker, which has neither files for a cache nor threads for Arrow."""

import time
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rlm_sandbox.protocol import Message
from rlm_tools.documents.corpus import Corpus

if TYPE_CHECKING:
    from rlm_tools.tables.lookup import TableList

_SECONDS_BETWEEN_REPORTS = 3
# For copying rows into SQLite, which the worker has to do itself.
_SECONDS_A_COPIED_ROW = 4e-6
# Of these there is no end: columns that do not exist, and ways to group a table.
_FREE_OPEN_REQUESTS = 10


class _Stopped(Exception):
    """The cell was interrupted while a table was being read."""


class Served(NamedTuple):
    """`seconds` are added to the time that the cell has left. They are negative for a charge."""

    value: object
    error: str | None
    seconds: float


class TableServer:
    """Reading is not charged to a cell. Asking again is, or a loop of requests would never time out."""

    def __init__(self, corpus: Corpus, report: Callable[[str], None] | None) -> None:
        self._corpus, self._report = corpus, report
        self._is_stopped = False
        self._asked: Counter[tuple[object, ...]] = Counter()
        self._reported = 0.0

    def begin_cell(self) -> None:
        self._asked.clear()
        self._is_stopped = False

    def stop(self) -> None:
        """Give up the reading in hand. Any thread may call this."""
        self._is_stopped = True

    @cached_property
    def _tables(self) -> "TableList":
        from rlm_tools.tables.catalog import Catalog  # Many runs use no table.

        return Catalog(self._corpus, self._on_progress)

    def serve(self, request: Message) -> Served | None:
        """None if it was stopped."""
        from rlm_tools.tables.from_host import host_reply

        began = self._reported = time.monotonic()
        wanted, table, name = request["wanted"], request["table"], request["name"]
        value, error = None, None
        try:
            value = host_reply(self._tables, wanted, table, name, request["row"])
        except _Stopped:
            return None
        except (LookupError, TypeError, ValueError, ArithmeticError, RecursionError) as failure:
            error = f"the table cannot be read: {failure}"
        except MemoryError:
            error = "there is not enough memory to read the table"
        key = () if error or value is False or wanted == "row_groups" else (wanted, table, name)
        self._asked[key] += 1
        if self._asked[key] > (1 if key else _FREE_OPEN_REQUESTS):
            return Served(value, error, began - time.monotonic())
        rows = value if wanted == "copy" and isinstance(value, int) else 0
        return Served(value, error, rows * _SECONDS_A_COPIED_ROW)

    def _on_progress(self, line: int) -> None:
        if self._is_stopped:
            raise _Stopped
        if self._report and time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            self._reported = time.monotonic()
            index = self._corpus.source_index(line)
            first, last = self._corpus.span(index)
            share = (line - first + 1) / (last - first + 1)
            self._report(f"Reading the rows of {self._corpus.sources[index].name}: {share:.0%}")
