"""Finding the tables of a corpus, and naming them."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath

from rlm_tools.corpus import Corpus
from rlm_tools.tables.delimited import delimited_tables
from rlm_tools.tables.json_records import json_line_tables, json_tables
from rlm_tools.tables.log_records import log_tables
from rlm_tools.tables.names import file_stem, loose
from rlm_tools.tables.names import sql_name as sql_name
from rlm_tools.tables.pipes import pipe_tables
from rlm_tools.tables.store import Joined, Store


def _tables_in(corpus: Corpus, index: int) -> Iterator[Store]:
    source = corpus.sources[index]
    if source.kind == "text" and re.match(rb'\s*\{ *".*\}\n+\{ *"', source.data[:100_000]):
        return json_line_tables(corpus, index)
    if source.kind == "text":
        return iter(list(log_tables(corpus, index)) or pipe_tables(corpus, index))
    readers = {
        "csv": delimited_tables,
        "json": json_tables,
        "jsonl": json_line_tables,
        "markdown": pipe_tables,
    }
    return readers[source.kind](corpus, index)


def _file_names(source: str) -> tuple[str, str]:
    return file_stem(source), PurePath(source).name


class Catalog:
    """Looks at a source when its tables are first asked for."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._found: dict[int, list[Store]] = {}

    @cached_property
    def _stems(self) -> list[str]:
        """A name for each source that depends on no table, so that it is the same whatever was read first."""
        stems: dict[str, None] = {}
        for number, source in enumerate(self._corpus.sources, 1):
            options = (*_file_names(source.name), source.name, f"{source.name} {number}")
            stems[next(name for name in map(sql_name, options) if name not in stems)] = None
        return list(stems)

    def of(self, index: int) -> list[Store]:
        if index not in self._found:
            self._found[index] = stores = list(_tables_in(self._corpus, index))
            stem, alone = self._stems[index], len(self._corpus.sources) == 1
            taken: set[str] = set()
            for number, store in enumerate(stores, 1):
                own = store.heading.name
                store.heading.title = store.heading.title or own
                name = sql_name(own if alone else f"{stem} {own}") if own and len(stores) > 1 else stem
                if name in taken or (
                    not own and len(stores) > 1 and self._corpus.sources[index].kind in ("markdown", "text")
                ):
                    name = f"{name}_{number}"
                store.heading.name = name
                taken.add(name)
        return self._found[index]

    @cached_property
    def all(self) -> list[Store]:
        return [store for index in range(len(self._corpus.sources)) for store in self.of(index)] + self.joined

    @cached_property
    def joined(self) -> list[Store]:
        """All logs as one table, and likewise files that have the same columns."""
        families: dict[tuple[str, ...], list[Store]] = {}
        for found in map(self.of, range(len(self._corpus.sources))):
            if len(found) == 1:
                families.setdefault(() if found[0].heading.is_log else found[0].declared, []).append(found[0])
        return [
            Joined(f"all_{parts[0].heading.name}" if columns else "all_logs", parts)
            for columns, parts in families.items()
            if len(parts) > 1
        ]

    def find(self, which: int | str | None) -> Store:
        """By position, or by name, file or words of the title. The default is the largest."""
        if not self.all:
            raise ValueError("these files hold no table or log: use grep() or search()")
        if which is None:
            return max(self.all, key=lambda store: store.heading.size)
        if isinstance(which, int):
            if -len(self.all) <= which < len(self.all):
                return self.all[which]
        elif found := self._named(loose(which)):
            if len(found) > 1:
                raise ValueError(f"{which!r} fits several tables. Use one of: {self.listing(found)}")
            return found[0]
        raise ValueError(f"there is no table {which!r}. Use one of: {self.listing(self.all)}")

    def _named(self, wanted: str) -> list[Store]:
        single = [store for store in self.all if not isinstance(store, Joined)]
        return (
            [store for store in self.all if loose(store.heading.name) == wanted]
            or [
                store
                for store in single
                if wanted in (loose(store.heading.source), loose(store.heading.title))
            ]
            or [store for store in single if wanted in map(loose, _file_names(store.heading.source))]
            or [store for store in self.all if wanted in loose(f"{store.heading.name} {store.heading.title}")]
        )

    @staticmethod
    def listing(stores: list[Store]) -> str:
        names = ", ".join(store.heading.name for store in stores[:12])
        return names + (f", and {len(stores) - 12} more: see tables()" if len(stores) > 12 else "")
