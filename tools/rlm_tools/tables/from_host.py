"""Tables as a sandbox sees them. Its host reads them, and hands over each column when it is needed."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from rlm_tools.tables.lookup import TableList
from rlm_tools.tables.proxy import Proxy, part_of
from rlm_tools.tables.store import RowGroups, Store, TableInfo

# What is wanted, the position of the table, the name of a column, and a row.
Ask = Callable[[str, int, str, int], Any]


def host_reply(tables: TableList, wanted: str, table: int, name: str, row: int) -> object:
    """The host's reply. The arguments come from the sandbox, and may be anything."""
    if wanted == "tables":
        return [(store.info, store.is_sampled) for store in tables.all], tables.problems()
    store = tables.all[table]
    if wanted == "row_groups":
        keys, summed = json.loads(name)
        return store.row_groups(list(map(str, keys)), list(map(str, summed)))
    if wanted == "copy":
        return len(store.lines())
    return part_of(store, wanted, name, row)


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


class _HostStore(Proxy):
    def __init__(self, ask: Ask, position: int, info: TableInfo, is_sampled: bool) -> None:
        super().__init__(info, is_sampled)
        self._ask, self._position = ask, position

    def _fetch(self, wanted: str, name: str = "", row: int = 0) -> Any:
        return self._ask(wanted, self._position, name, row)

    def row_groups(self, keys: Sequence[str], summed: Sequence[str]) -> RowGroups | None:
        found: RowGroups | None = self._fetch("row_groups", json.dumps([keys, summed]))
        return found

    def before_copying(self) -> None:
        if self.is_sampled:
            self._fetch("copy")
