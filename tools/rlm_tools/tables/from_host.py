"""Tables as a sandbox sees them. Its host reads them, and hands over each column when it is needed."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from rlm_tools.tables.columns import Column, Note
from rlm_tools.tables.lookup import TableList
from rlm_tools.tables.store import RowGroups, Store, TableInfo

# What is wanted, the position of the table, the name of a column, and a row.
Ask = Callable[[str, int, str, int], Any]


def host_reply(tables: TableList, wanted: str, table: int, name: str, row: int) -> object:
    """The host's reply. The arguments come from the sandbox, and may be anything."""
    if wanted == "tables":
        return [(store.info, store.is_sampled) for store in tables.all], tables.problems()
    store = tables.all[table]
    match wanted:
        case "names":
            return store.names()
        case "rows":
            return store.lines(), store.names(), store.notes(), store.totals()
        case "column":
            return store.column(name)
        case "sample":
            return store.sample(name)
        case "cell":
            return store.cell(name, row)
        case "further":
            return store.has_unlisted(name)
        case "row_groups":
            keys, summed = json.loads(name)
            return store.row_groups(list(map(str, keys)), list(map(str, summed)))
        case "copy":
            return len(store.lines())
    raise ValueError(f"a table has no {wanted!r}")


class HostTables(TableList):
    def __init__(self, ask: Ask) -> None:
        self._ask = ask

    @cached_property
    def _listed(self) -> tuple[list[Store], list[str]]:
        listed, problems = self._ask("tables", 0, "", 0)
        return [_HostStore(self._ask, at, *facts) for at, facts in enumerate(listed)], problems

    @property
    def all(self) -> list[Store]:
        return self._listed[0]

    def problems(self) -> list[str]:
        return self._listed[1]


class _HostStore(Store):
    def __init__(self, ask: Ask, position: int, info: TableInfo, is_sampled: bool) -> None:
        self.info, self.is_sampled = info, is_sampled
        self._ask, self._position = ask, position
        self._replies: dict[tuple[str, str], Any] = {}

    def _get(self, wanted: str, name: str = "") -> Any:
        if (wanted, name) not in self._replies:
            self._replies[wanted, name] = self._ask(wanted, self._position, name, 0)
        return self._replies[wanted, name]

    def names(self) -> list[str]:
        return list(self._get("rows")[1] if ("rows", "") in self._replies else self._get("names"))

    def lines(self) -> Sequence[int]:
        lines: Sequence[int] = self._get("rows")[0]
        return lines

    def notes(self) -> list[Note]:
        return list(self._get("rows")[2])

    def totals(self) -> Store | None:
        totals: Store | None = self._get("rows")[3]
        return totals

    def column(self, name: str) -> Column:
        column: Column = self._get("column", name)
        return column

    def sample(self, name: str) -> Column:
        column: Column = self._get("sample" if self.is_sampled else "column", name)
        return column

    def cell(self, name: str, row: int) -> str:
        if not self.is_sampled or ("column", name) in self._replies:
            return super().cell(name, row)
        return str(self._ask("cell", self._position, name, row))

    def has_unlisted(self, name: str) -> bool:
        return self.info.is_log and bool(self._get("further", name))

    def row_groups(self, keys: Sequence[str], summed: Sequence[str]) -> RowGroups | None:
        found: RowGroups | None = self._ask("row_groups", self._position, json.dumps([keys, summed]), 0)
        return found

    def before_copying(self) -> None:
        if self.is_sampled:
            self._ask("copy", self._position, "", 0)
