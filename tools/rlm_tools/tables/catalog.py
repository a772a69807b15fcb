"""Finding the tables of a corpus, and naming them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import chain
from pathlib import PurePath

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.cache import CACHED_FROM_BYTES, Cached, CacheFolder, SourceCache
from rlm_tools.tables.families import continues_series, joined_tables
from rlm_tools.tables.lookup import TableList
from rlm_tools.tables.names import file_stem, sql_name
from rlm_tools.tables.overlaps import overlap_remarks
from rlm_tools.tables.readers.cells import ignore_progress
from rlm_tools.tables.readers.delimited import delimited_tables
from rlm_tools.tables.readers.json_documents import json_tables
from rlm_tools.tables.readers.json_files import record_file_table, record_files
from rlm_tools.tables.readers.json_records import json_line_tables
from rlm_tools.tables.readers.log_records import log_tables
from rlm_tools.tables.readers.parsed import Parsed
from rlm_tools.tables.readers.pipes import pipe_tables
from rlm_tools.tables.readers.single_column import single_column_tables
from rlm_tools.tables.siblings import joined_database_tables, joined_sections, joined_sheets
from rlm_tools.tables.store import Store, TableInfo

_READERS = {"csv": delimited_tables, "json": json_tables, "jsonl": json_line_tables, "markdown": pipe_tables}
_BOXED_SAMPLE = 200


def _tables_in(corpus: Corpus, index: int) -> Iterable[Store]:
    source = corpus.sources[index]
    if source.tables:
        from rlm_tools.tables.bulk.databases import database_tables  # Arrow is slow to import.

        return database_tables(corpus, index)
    if source.kind != "text":
        return _READERS[source.kind](corpus, index)
    if _is_json_lines(corpus, index):
        return json_line_tables(corpus, index)
    # A database shell's rows may begin with a time, as a log's lines do.
    sample = [line for _, line in corpus.sample(_BOXED_SAMPLE, index) if line.strip()]
    is_boxed = 2 * sum(line.startswith(("|", "+-")) for line in sample) > len(sample)
    readers = (pipe_tables, log_tables) if is_boxed else (log_tables, pipe_tables)
    for read in (single_column_tables, *readers):
        if stores := list(read(corpus, index)):
            return stores
    return []


def _is_json_lines(corpus: Corpus, index: int) -> bool:
    lines = [line for _, line in corpus.sample(20, index) if line.strip()]
    objects = sum(bool(re.match(r'\s*\{ *"', line)) and line.rstrip().endswith("}") for line in lines)
    return objects > max(1, 0.7 * len(lines))


def _are_sheets(tables: list[Store]) -> bool:
    return len(tables) > 1 and bool(tables[0].info.sheet)


def _rename_references(info: TableInfo, names: dict[str, str]) -> None:
    info.keys = tuple((key, names[table], other) for key, table, other in info.keys if table in names)


class Catalog(TableList):
    """Reads a source when its tables are first asked for. `progress` is called with the line reached."""

    def __init__(self, corpus: Corpus, progress: Callable[[int], None] = ignore_progress) -> None:
        self._corpus, self._progress = corpus, progress
        self._cache = corpus.cache and CacheFolder(corpus.cache)
        self._found: dict[int, list[Store]] = {}
        self._problems: list[str] = []

    @cached_property
    def _stems(self) -> list[str]:
        """A unique name for each source. Made from paths alone, it does not depend on what was read."""
        stems: dict[str, None] = {}
        for number, source in enumerate(self._corpus.sources, 1):
            path = source.name
            options = (file_stem(path), PurePath(path).name, path, f"{path} {number}")
            stems[next(name for name in map(sql_name, options) if name not in stems)] = None
        return list(stems)

    def of(self, index: int) -> list[Store]:
        if index not in self._found:
            stores = self._read(index)
            self._name(stores, index)
            self._found[index] = self._with_cache_and_progress(stores, index)
        return self._found[index]

    def _by_source(self) -> list[list[Store]]:
        return [self.of(index) for index in range(len(self._corpus.sources))]

    def _read(self, index: int) -> list[Store]:
        stores = []
        try:
            for store in _tables_in(self._corpus, index):
                stores.append(store)
        except ValueError as error:  # keep the tables found before the error, and go on to other files
            self._problems.append(f"{self._corpus.sources[index].name}: {error}")
        return stores

    def _name(self, stores: list[Store], index: int) -> None:
        source, stem = self._corpus.sources[index], self._stems[index]
        is_alone = len(self._corpus.sources) == 1
        needs_numbers = len(stores) > 1 and source.kind in ("markdown", "text")
        names: dict[str, str] = {}
        taken: set[str] = set()
        for number, store in enumerate(stores, 1):
            info, own = store.info, store.info.name
            name = stem
            if own and (len(stores) > 1 or source.tables):
                name = sql_name(own if is_alone else f"{stem} {own}")
            if name in taken or (needs_numbers and not own):
                name = f"{name}_{number}"
            info.name, info.title = name, info.title or own
            names[own] = name
            taken.add(name)
        for store in stores:
            _rename_references(store.info, names)

    def _with_cache_and_progress(self, stores: list[Store], index: int) -> list[Store]:
        corpus, ready = self._corpus, []
        cache = self._cache and SourceCache(self._cache, corpus.sources[index], corpus.span(index)[0])
        for number, store in enumerate(stores):
            if isinstance(store, Parsed):
                store.progress = self._progress
                if cache and (store.is_sampled or store.info.size > CACHED_FROM_BYTES):
                    store = Cached(store, cache, number)
            ready.append(store)
        return ready

    @cached_property
    def all(self) -> list[Store]:
        return [store for tables in self._by_source() for store in tables] + self.joined

    @cached_property
    def joined(self) -> list[Store]:
        """All logs as one table, and likewise the files, sheets or records that have the same columns."""
        of_files = joined_tables(self._joinable())
        for table in of_files:
            names = {part.info.source for part in table.parts}
            table.remarks += overlap_remarks([each for each in self._corpus.sources if each.name in names])
        of_records = [record_file_table(self._corpus, indexes) for indexes in self.record_files]
        further = [*self._joined_within_files(), *of_records]
        taken = {store.info.name for store in chain(*self._by_source(), of_files)}
        for number, store in enumerate(further, 1):
            if store.info.name in taken:
                store.info.name += f"_{number}"
            taken.add(store.info.name)
        return [*of_files, *further]

    @cached_property
    def record_files(self) -> list[list[int]]:
        return record_files(self._corpus)

    def _joinable(self) -> list[Store]:
        """The tables that may be joined with those of other files."""
        found = self._by_source()
        lone = [tables[0] for tables in found if len(tables) == 1]
        stores = []
        for source, tables in zip(self._corpus.sources, found, strict=True):
            if len(tables) == 1 or source.kind in ("json", "jsonl"):
                stores += tables
            elif source.kind == "csv":
                stores += tables[:1]  # A summary beside the rows is left out.
            elif _are_sheets(tables):
                # One month's workbook may have a summary sheet that the others lack.
                alike = [table for table in tables if continues_series(table, lone)]
                if len(alike) == 1:
                    stores += alike
        return stores

    def _joined_within_files(self) -> Iterable[Store]:
        for source, stem, tables in zip(self._corpus.sources, self._stems, self._by_source(), strict=True):
            if len(tables) < 2 or source.kind in ("json", "jsonl"):
                continue
            if _are_sheets(tables):
                found = joined_sheets(tables)
            else:
                found = joined_database_tables(tables) if source.tables else joined_sections(tables)
            for joined in found:
                if len(self._stems) > 1:
                    joined.info.name = f"{stem}_{joined.info.name}"
                yield joined

    def problems(self) -> list[str]:
        self._by_source()
        return self._problems
