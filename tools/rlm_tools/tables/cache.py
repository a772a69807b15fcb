"""The rows and columns of tables on disk, under the hash of their text and of the code that read it."""

import hashlib
import io
import pickle
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from blake3 import blake3

from rlm_tools.atomic import write_atomically
from rlm_tools.documents.source import Source
from rlm_tools.tables.columns import Column, Note
from rlm_tools.tables.store import RowGroups, Store

# A smaller table is parsed about as quickly as it would be loaded.
CACHED_FROM_BYTES = 50_000
MAX_CACHE_BYTES = 2 * 2**30
_CHECKSUM_BYTES = 4
# All that an entry may hold. Whatever else a file in the cache names is refused, and never called.
_LOADABLE = {
    "array": "array _array_reconstructor",
    "builtins": "range bytearray",
    "datetime": "date datetime timedelta",
    "rlm_tools.values.numbers": "Exact",
    "rlm_tools.tables.cache": "_Rows",
    "rlm_tools.tables.columns": "Column Note text_value",
    "rlm_tools.tables.store": "RowGroups MemoryStore TableInfo",
    "rlm_tools.tables.vectors": "Coded Mapped Moments Numbers Texts",
}


class _Rows(NamedTuple):
    names: list[str]
    lines: Sequence[int]
    notes: list[Note]
    totals: Store | None


class _Loader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _LOADABLE.get(module, "").split():
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a column")
        return super().find_class(module, name)


class SourceCache:
    """The entries of one source."""

    def __init__(self, folder: Path, source: Source, first_line: int) -> None:
        self._folder, self._source, self._first_line = folder / "tables", source, first_line

    @cached_property
    def _key(self) -> str:
        source = self._source
        stated = [sorted(each) for each in source.stated]
        content = blake3(source.data).hexdigest()  # several times as quick as SHA-256
        return repr((_version(), content, source.kind, source.origins, stated, self._first_line))

    def entry(self, what: str, kind: type, make: Callable[[], object]) -> Any:
        path = self._folder / hashlib.sha256(ascii((self._key, what)).encode()).hexdigest()
        with suppress(Exception):  # a missing or damaged entry is made anew
            if type(found := _load(path)) is kind:
                return found
        value = make()
        with suppress(OSError):  # a cache that cannot be written only costs time
            _store(path, value)
        return value


class Cached(Store):
    """Table `number` of a source. `parsed` is asked only for what the cache lacks."""

    def __init__(self, parsed: Store, cache: SourceCache, number: int) -> None:
        self.info, self.is_sampled, self.declared = parsed.info, parsed.is_sampled, parsed.declared
        self._parsed, self._cache, self._number = parsed, cache, number
        self._columns: dict[str, Column] = {}

    def names(self) -> list[str]:
        is_read = "_rows" in vars(self) or not self.is_sampled
        return self._rows.names if is_read else self._parsed.names()

    def lines(self) -> Sequence[int]:
        return self._rows.lines

    def column(self, name: str) -> Column:
        self.lines()
        if name not in self._columns:
            self._columns[name] = self._entry(f"column {name}", Column, lambda: self._parsed.column(name))
        return self._columns[name]

    def sample(self, name: str) -> Column:
        return self._parsed.sample(name) if self.is_sampled else self.column(name)

    def cell(self, name: str, row: int) -> str:
        is_at_hand = name in self._columns or not self.is_sampled
        return super().cell(name, row) if is_at_hand else self._parsed.cell(name, row)

    def notes(self) -> list[Note]:
        return self._rows.notes

    def totals(self) -> Store | None:
        return self._rows.totals

    def has_unlisted(self, name: str) -> bool:
        return bool(self._entry(f"has {name}", bool, lambda: self._parsed.has_unlisted(name)))

    def row_groups(self, keys: Sequence[str], summed: Sequence[str]) -> RowGroups | None:
        group_rows = super().row_groups
        found: RowGroups | None = self._entry(
            f"row_groups {keys} {summed}", RowGroups, lambda: group_rows(keys, summed)
        )
        return found

    @cached_property
    def _rows(self) -> _Rows:
        def read() -> _Rows:
            lines = self._parsed.lines()
            return _Rows(self._parsed.names(), lines, self._parsed.notes(), self._parsed.totals())

        rows: _Rows = self._entry("rows", _Rows, read)
        return rows

    def _entry(self, what: str, kind: type, make: Callable[[], object]) -> Any:
        return self._cache.entry(f"{what} of table {self._number}", kind, make)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)


def _load(path: Path) -> object:
    with path.open("rb") as file:
        checksum, data = file.read(_CHECKSUM_BYTES), file.read()
    if checksum != _checksum(data):
        return None
    path.touch()
    return _Loader(io.BytesIO(data)).load()


def _store(path: Path, value: object) -> None:
    data = pickle.dumps(value, protocol=5)
    write_atomically(path, _checksum(data), data)
    room = MAX_CACHE_BYTES
    entries = [(each.stat(), each) for each in path.parent.iterdir()]
    for facts, entry in sorted(entries, key=lambda item: -item[0].st_mtime):
        room -= facts.st_size
        if room < 0:
            entry.unlink()


@cache
def _version() -> str:
    """Changes with the tools' code, so that no entry outlives a fix."""
    root = Path(__file__).parent.parent
    files = sorted(file for file in root.rglob("*") if file.suffix in (".py", ".json"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
