"""Finding a table by its name, its file or its title."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import PurePath

from rlm_tools.tables.names import file_stem, loose
from rlm_tools.tables.store import Store, TableInfo


class TableList(ABC):
    @property
    @abstractmethod
    def all(self) -> list[Store]: ...

    @abstractmethod
    def problems(self) -> list[str]:
        """Why files that should hold tables gave none, or not all."""

    def find(self, which: int | str | None) -> Store:
        """By position, or by name, file or words of the title. The default is the largest."""
        if not self.all:
            raise ValueError("these files hold no table or log: use grep() or search()")
        if which is None:
            # Programs count on `t` being one sheet, and not all of them.
            return max(self.all, key=lambda store: (not store.info.is_asked_by_name, store.info.size))
        if isinstance(which, int):
            listed = [store for store in self.all if not store.info.is_asked_by_name] or self.all
            if -len(listed) <= which < len(listed):
                return listed[which]
        elif found := self._named(loose(which)):
            if len(found) > 1:
                raise ValueError(f"{which!r} fits several tables. Use one of: {self.listing(found)}")
            return found[0]
        raise ValueError(f"there is no table {which!r}. Use one of: {self.listing(self.all)}")

    def _named(self, wanted: str) -> list[Store]:
        """The tables that have `wanted` as a whole name, or else as a part of their name and title."""
        single = [store for store in self.all if not store.info.is_joined]

        def matching(stores: list[Store], names: Callable[[TableInfo], Iterable[str]]) -> list[Store]:
            return [store for store in stores if wanted in map(loose, names(store.info))]

        return (
            matching(self.all, lambda info: [info.name])
            or matching(self.all, lambda info: info.other_names)
            or matching(single, lambda info: [info.source, info.title])
            or matching(single, lambda info: [file_stem(info.source), PurePath(info.source).name])
            or [store for store in self.all if wanted in loose(f"{store.info.name} {store.info.title}")]
        )

    @staticmethod
    def listing(stores: list[Store]) -> str:
        names = ", ".join(store.info.name for store in stores[:12])
        return names + (f", and {len(stores) - 12} more: see tables()" if len(stores) > 12 else "")
