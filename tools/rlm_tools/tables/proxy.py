"""A table that stands in for another: in a sandbox for the host's, and in the host for one that is cached."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from rlm_tools.tables.columns import Column, Note
from rlm_tools.tables.store import Store, TableInfo


class Rows(NamedTuple):
    """What one pass over all rows tells of a table."""

    lines: Sequence[int]
    names: list[str]
    notes: list[Note]
    totals: Store | None


def part_of(store: Store, wanted: str, name: str, row: int) -> object:
    """What a proxy of `store` asks for. `name` is that of a column."""
    match wanted:
        case "names":
            return store.names()
        case "rows":
            return Rows(store.lines(), store.names(), store.notes(), store.totals())
        case "column":
            return store.column(name)
        case "sample":
            return store.sample(name)
        case "cell":
            return store.cell(name, row)
        case "has_unlisted":
            return store.has_unlisted(name)
    raise ValueError(f"a table has no {wanted!r}")


class Proxy(Store):
    """Fetches each part when it is first needed, and keeps it."""

    def __init__(self, info: TableInfo, is_sampled: bool) -> None:
        self.info, self.is_sampled = info, is_sampled
        self._fetched: dict[tuple[str, str], Any] = {}

    @abstractmethod
    def _fetch(self, wanted: str, name: str = "", row: int = 0) -> Any:
        """What `part_of` gives for the other table."""

    def _get(self, wanted: str, name: str = "") -> Any:
        if (wanted, name) not in self._fetched:
            self._fetched[wanted, name] = self._fetch(wanted, name)
        return self._fetched[wanted, name]

    def _rows(self) -> Rows:
        rows: Rows = self._get("rows")
        return rows

    def names(self) -> list[str]:
        return list(self._rows().names if ("rows", "") in self._fetched else self._get("names"))

    def lines(self) -> Sequence[int]:
        return self._rows().lines

    def notes(self) -> list[Note]:
        return list(self._rows().notes)

    def totals(self) -> Store | None:
        return self._rows().totals

    def column(self, name: str) -> Column:
        column: Column = self._get("column", name)
        return column

    def sample(self, name: str) -> Column:
        column: Column = self._get("sample" if self.is_sampled else "column", name)
        return column

    def cell(self, name: str, row: int) -> str:
        if not self.is_sampled or ("column", name) in self._fetched:
            return super().cell(name, row)
        return str(self._fetch("cell", name, row))

    def has_unlisted(self, name: str) -> bool:
        return self.info.is_log and bool(self._get("has_unlisted", name))
