"""The rows and columns of tables on disk, under the hash of their text and of the code that read it."""

import hashlib
import io
import os
import pickle
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from blake3 import blake3

from rlm_tools.atomic import write_atomically
from rlm_tools.documents.source import Source
from rlm_tools.tables.columns import Column
from rlm_tools.tables.proxy import Proxy, Rows, part_of
from rlm_tools.tables.store import RowGroups, Store

# A smaller table is parsed about as quickly as it would be loaded.
CACHED_FROM_BYTES = 50_000
MAX_CACHE_BYTES = 2 * 2**30
_CHECKSUM_BYTES = 4
# The parts of a table that are worth keeping, with their types.
_KEPT = {"rows": Rows, "column": Column, "has_unlisted": bool}
# All that an entry may hold. Whatever else a file in the cache names is refused, and never called.
_LOADABLE = {
    "array": "array _array_reconstructor",
    "builtins": "range bytearray",
    "datetime": "date datetime timedelta",
    "rlm_tools.values.numbers": "Exact",
    "rlm_tools.tables.columns": "Column Note text_value",
    "rlm_tools.tables.proxy": "Rows",
    "rlm_tools.tables.store": "RowGroups MemoryStore TableInfo",
    "rlm_tools.tables.vectors": "Coded Mapped Moments Numbers Texts",
}


class _Loader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name not in _LOADABLE.get(module, "").split():
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a column")
        return super().find_class(module, name)


class CacheFolder:
    """Kept near its limit of size. That takes a look at every entry, so it is not done after each write."""

    def __init__(self, root: Path) -> None:
        self.path = root / "tables"
        self._bytes_until_pruning = 0

    def store(self, entry: Path, value: object) -> None:
        data = pickle.dumps(value, protocol=5)
        write_atomically(entry, _checksum(data), data)
        self._bytes_until_pruning -= len(data)
        if self._bytes_until_pruning < 0:
            self._bytes_until_pruning = MAX_CACHE_BYTES // 20
            self._prune()

    def _prune(self) -> None:
        room = MAX_CACHE_BYTES
        for entry in sorted(os.scandir(self.path), key=lambda each: -each.stat().st_mtime):
            room -= entry.stat().st_size
            if room < 0:
                os.unlink(entry)


class SourceCache:
    """The entries of one source."""

    def __init__(self, folder: CacheFolder, source: Source, first_line: int) -> None:
        self._folder, self._source, self._first_line = folder, source, first_line

    @cached_property
    def _key(self) -> str:
        source = self._source
        stated = [sorted(each) for each in source.stated]
        content = blake3(source.data).hexdigest()  # several times as quick as SHA-256
        return repr((_version(), content, source.kind, source.origins, stated, self._first_line))

    def entry(self, what: str, kind: type, make: Callable[[], object]) -> Any:
        path = self._folder.path / hashlib.sha256(ascii((self._key, what)).encode()).hexdigest()
        with suppress(Exception):  # a missing or damaged entry is made anew
            if type(found := _load(path)) is kind:
                return found
        value = make()
        with suppress(OSError):  # a cache that cannot be written only costs time
            self._folder.store(path, value)
        return value


class Cached(Proxy):
    """Table `number` of a source. `parsed` is asked only for what the cache lacks."""

    def __init__(self, parsed: Store, cache: SourceCache, number: int) -> None:
        super().__init__(parsed.info, parsed.is_sampled)
        self.declared = parsed.declared
        self._parsed, self._cache, self._number = parsed, cache, number

    def _fetch(self, wanted: str, name: str = "", row: int = 0) -> Any:
        if wanted == "names" and not self.is_sampled:  # `parsed` would read every row for them
            return self._rows().names
        if wanted == "column":
            self.lines()  # so that, as after any full pass, `names` has the columns that the sample lacks
        read = partial(part_of, self._parsed, wanted, name, row)
        return self._entry(f"{wanted} {name}", _KEPT[wanted], read) if wanted in _KEPT else read()

    def row_groups(self, keys: Sequence[str], summed: Sequence[str]) -> RowGroups | None:
        group_rows = partial(super().row_groups, keys, summed)
        found: RowGroups | None = self._entry(f"row_groups {keys} {summed}", RowGroups, group_rows)
        return found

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


@cache
def _version() -> str:
    """Changes with the tools' code, so that no entry outlives a fix."""
    root = Path(__file__).parent.parent
    files = sorted(file for file in root.rglob("*") if file.suffix in (".py", ".json"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
