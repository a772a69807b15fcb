"""The sequences that columns are made of. They need no library, so that a sandbox starts without one."""

import math
from abc import abstractmethod
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import accumulate, chain, compress, count, pairwise
from typing import Any, TypeVar

from rlm_tools.values.dates import as_datetime
from rlm_tools.values.numbers import Exact

T = TypeVar("T")

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
NO_MOMENT = -(2**63)


class Vector(Sequence[T]):
    """A lazy sequence: an item is computed when it is asked for. It equals the list of its items."""

    @abstractmethod
    def at(self, index: int) -> T: ...

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self.at, range(len(self))[index]))
        return self.at(index if index >= 0 else index + len(self))

    def __iter__(self) -> Iterator[T]:
        return map(self.at, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Vector) and list(self) == list(other)


def getter(items: Sequence[T]) -> Callable[[int], T]:
    return items.at if isinstance(items, Vector) else items.__getitem__


class Coded(Vector[T]):
    """Item `n` is `entries[codes[n]]`, so that what is worked out for an entry holds for all its rows."""

    def __init__(
        self, entries: Sequence[T], codes: Sequence[int], counts: Sequence[int] | None = None
    ) -> None:
        """`counts` says how often each code occurs, if that is known."""
        self.entries, self.codes, self.counts = entries, codes, counts

    @classmethod
    def of(cls, items: Iterable[T]) -> "Coded[T]":
        if isinstance(items, Coded):
            return items
        numbers: defaultdict[T, int] = defaultdict(count().__next__)
        codes = array("i", map(numbers.__getitem__, items))
        return cls(list(numbers), codes)

    def take(self, positions: Sequence[int]) -> "Coded[T]":
        return Coded(self.entries, array("i", picked(self.codes, positions)))

    def at(self, index: int) -> T:
        return self.entries[self.codes[index]]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[T]:
        return picked(self.entries, self.codes)


def picked(items: Sequence[T], positions: Sequence[int]) -> Iterator[T]:
    """The items at `positions`."""
    if isinstance(positions, range) and positions == range(len(items)):
        return iter(items)
    if isinstance(items, Coded):
        return picked(items.entries, array("i", picked(items.codes, positions)))
    if isinstance(items, range) and items == range(len(items)):
        return iter(positions)  # type: ignore[arg-type]
    if isinstance(items, Vector) and len(positions) > 2 * len(items):
        items = list(items)  # each is made once
    return map(getter(items), positions)


def even_sample(items: Sequence[T], most: int) -> Sequence[T]:
    """Every nth item, from the first on, so that they are at most `most`."""
    return items[:: len(items) // most + 1]


class Mapped(Vector[T]):
    def __init__(self, function: Callable[[Any], T], items: Sequence[Any]) -> None:
        self._function, self._items = function, items

    def at(self, index: int) -> T:
        return self._function(self._items[index])

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return map(self._function, self._items)


class Texts(Vector[str]):
    """Text `n` is the UTF-8 from `offsets[n]` to `offsets[n + 1]`, as Arrow lays it out."""

    def __init__(self, data: bytes, offsets: Sequence[int]) -> None:
        self.data, self.offsets = data, offsets

    def at(self, index: int) -> str:
        return self.data[self.offsets[index] : self.offsets[index + 1]].decode()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[str]:
        data = self.data
        return (data[start:end].decode() for start, end in pairwise(self.offsets))


class Numbers(Vector[float | None]):
    """NaN stands for a missing value."""

    def __init__(self, floats: Sequence[float]) -> None:
        self.floats = floats

    def at(self, index: int) -> float | None:
        value: float | None = as_value(self.floats[index])
        return value

    def __len__(self) -> int:
        return len(self.floats)


def as_value(number: Any) -> Any:
    """A float as the tools give it: None for NaN, an int if it is whole, and otherwise `Exact`."""
    if type(number) is not float:
        return number
    if number != number:
        return None
    return int(number) if number.is_integer() and abs(number) <= 2**53 else Exact(number)


class Moments(Vector[datetime | None]):
    """Microseconds since 1970."""

    def __init__(self, micros: Sequence[int]) -> None:
        self.micros = micros

    def at(self, index: int) -> datetime | None:
        micros = self.micros[index]
        return None if micros == NO_MOMENT else EPOCH + MICROSECOND * micros

    def __len__(self) -> int:
        return len(self.micros)


def micros_of(value: date | None) -> int:
    return NO_MOMENT if value is None else (as_datetime(value) - EPOCH) // MICROSECOND


def all_micros(values: Sequence[date | None]) -> Sequence[int]:
    return values.micros if isinstance(values, Moments) else array("q", map(micros_of, values))


def unboxed(values: Sequence[Any]) -> Sequence[Any]:
    """The raw floats or microseconds, which are quick to sort and add. Skip the missing values first."""
    if isinstance(values, Moments):
        return values.micros
    return values.floats if isinstance(values, Numbers) else values


def flagged(flags: bytes, codes: Sequence[int], rows: Sequence[int]) -> Sequence[int]:
    """The rows whose code has its flag set."""
    if 0 not in flags:
        return rows
    if 1 not in flags:
        return array("i")
    if isinstance(codes, array) and codes.itemsize == 1 and rows == range(len(codes)):
        return array("i", compress(rows, codes.tobytes().translate(flags.ljust(256, b"\0"))))
    return array("i", compress(rows, map(flags.__getitem__, picked(codes, rows))))


def filled_flags(values: Sequence[Any]) -> bytes:
    """A byte for each value: 1 if it is present, and 0 if it is missing."""
    if isinstance(values, Numbers):
        if not math.isnan(sum(values.floats)):  # far quicker than a look at each
            return b"\1" * len(values)
        return bytes(map(float.__eq__, values.floats, values.floats))
    if isinstance(values, Moments):
        return bytes(map(NO_MOMENT.__ne__, values.micros))
    return bytes(value is not None for value in values)


def int_array(parts: Iterable[Iterable[int]]) -> Sequence[int]:
    return array("i", chain.from_iterable(parts))


class Chained(Vector[T]):
    """Several sequences as one, with no copy."""

    def __init__(self, parts: Sequence[Sequence[T]]) -> None:
        self._parts = parts
        self.starts = list(accumulate(map(len, parts), initial=0))

    def at(self, index: int) -> T:
        part = bisect_right(self.starts, index) - 1
        return self._parts[part][index - self.starts[part]]

    def __len__(self) -> int:
        return self.starts[-1]

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self._parts)
