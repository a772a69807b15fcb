"""The rows and columns of large tables on disk, under the hash of their text and of the code that read it."""

import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from rlm_tools.documents.corpus import Corpus
from rlm_tools.tables.columns import Column, Note
from rlm_tools.tables.store import Folds, Store

CACHE_VERSION = 1
MAX_CACHE_BYTES = 2 * 2**30
# All that an entry may hold. Whatever else a file in the cache names is refused, and never called.
_LOADABLE = {
    "array": "array _array_reconstructor",
    "builtins": "range bytearray",
    "datetime": "date datetime timedelta",
    "rlm_tools.values.numbers": "Exact",
    "rlm_tools.tables.cache": "_Rows",
    "rlm_tools.tables.columns": "Column Note text_value",
    "rlm_tools.tables.store": "Folds Heading Held",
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


class Cached(Store):
    """Table `number` of source `index`. `parsed` is asked only for what the cache lacks."""

    def __init__(self, parsed: Store, corpus: Corpus, index: int, number: int) -> None:
        self.heading, self.is_sampled, self.declared = parsed.heading, parsed.is_sampled, parsed.declared
        self._parsed, self._corpus, self._index, self._number = parsed, corpus, index, number
        self._columns: dict[str, Column] = {}

    def names(self) -> list[str]:
        return self._rows.names if "_rows" in vars(self) else self._parsed.names()

    def lines(self) -> Sequence[int]:
        return self._rows.lines

    def column(self, name: str) -> Column:
        self.lines()
        if name not in self._columns:
            self._columns[name] = self._entry(f"column {name}", Column, lambda: self._parsed.column(name))
        return self._columns[name]

    def sample(self, name: str) -> Column:
        return self._parsed.sample(name)

    def cell(self, name: str, row: int) -> str:
        return super().cell(name, row) if name in self._columns else self._parsed.cell(name, row)

    def notes(self) -> list[Note]:
        return self._rows.notes

    def totals(self) -> Store | None:
        return self._rows.totals

    def has_further(self, name: str) -> bool:
        return bool(self._entry(f"has {name}", bool, lambda: self._parsed.has_further(name)))

    def folds(self, keys: Sequence[str], summed: Sequence[str]) -> Folds | None:
        fold = super().folds
        found: Folds | None = self._entry(f"folds {keys} {summed}", Folds, lambda: fold(keys, summed))
        return found

    @cached_property
    def _rows(self) -> _Rows:
        def read() -> _Rows:
            lines = self._parsed.lines()
            return _Rows(self._parsed.names(), lines, self._parsed.notes(), self._parsed.totals())

        rows: _Rows = self._entry("rows", _Rows, read)
        return rows

    @cached_property
    def _key(self) -> str:
        source, first = self._corpus.sources[self._index], self._corpus.span(self._index)[0]
        stated = [sorted(each) for each in source.stated]
        content = hashlib.sha256(source.data).hexdigest()
        return repr((_version(), content, source.kind, source.origins, stated, first, self._number))

    def _entry(self, what: str, kind: type, make: Callable[[], object]) -> Any:
        assert self._corpus.cache
        path = self._corpus.cache / "tables" / hashlib.sha256(ascii((self._key, what)).encode()).hexdigest()
        with suppress(Exception), path.open("rb") as file:  # a missing or damaged entry is made anew
            digest = hashlib.file_digest(file, "sha256").digest()
            file.seek(0)
            if (
                digest == path.with_suffix(".sum").read_bytes()
                and type(found := _Loader(file).load()) is kind
            ):
                path.touch()
                return found
        value = make()
        with suppress(OSError):  # a cache that cannot be written only costs time
            _store(path, value)
        return value


def _store(path: Path, value: object) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
        pickle.dump(value, file, protocol=5)
        file.seek(0)
        path.with_suffix(".sum").write_bytes(hashlib.file_digest(file, "sha256").digest())
    os.replace(file.name, path)
    room = MAX_CACHE_BYTES
    entries = [(each.stat(), each) for each in path.parent.iterdir() if not each.suffix]
    for facts, entry in sorted(entries, key=lambda item: -item[0].st_mtime):
        room -= facts.st_size
        if room < 0:
            entry.unlink()
            entry.with_suffix(".sum").unlink(missing_ok=True)


@cache
def _version() -> str:
    """Changes with the tools' code, so that no entry outlives a fix."""
    root = Path(__file__).parent.parent
    files = sorted(file for file in root.rglob("*") if file.suffix in (".py", ".json"))
    return f"{CACHE_VERSION}-{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()}"
