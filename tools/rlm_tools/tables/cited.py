"""The lines behind computed rows."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, repeat, zip_longest
from typing import Any

from rlm_tools.tables.vectors import Vector

# This many runs are interleaved, so that the first lines cited show every group, and both sides of a join.
_INTERLEAVED_RUNS = 200


class Lines(Vector[int]):
    """Line numbers without repeats. They are computed lazily, since few of them are ever shown."""

    @abstractmethod
    def __iter__(self) -> Iterator[int]: ...

    @abstractmethod
    def parts(self) -> Iterable[Sequence[int]]:
        """The same lines in any order. Any `CitedLines` among them are counted without being read."""

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and index == slice(index.stop) and (index.stop or 0) > 0:
            return list(islice(self, index.stop))
        return list(self)[index]

    def at(self, index: int) -> int:
        return next(islice(self, index, None))

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        marks, sizes = bytearray(1), {}
        for part in _flattened(self):
            if isinstance(part, CitedLines):
                sizes[part.key] = len(part)
                continue
            lines = iter(part)
            while batch := list(islice(lines, 50_000)):
                marks += bytes(max(0, max(batch) + 1 - len(marks)))
                deque(map(marks.__setitem__, batch, repeat(1)), maxlen=0)
        return marks.count(1, 1) + sum(sizes.values())


class CitedLines(Vector[int]):
    """The `lines` at `positions`. Instances with different `key`s share no line, so their lengths add up."""

    def __init__(self, key: object, lines: Sequence[int], positions: Sequence[int]) -> None:
        self.key, self._lines, self._positions = key, lines, positions

    def at(self, index: int) -> int:
        return self._lines[self._positions[index]]

    def __len__(self) -> int:
        return len(self._positions)


def _flattened(lines: Lines) -> Iterator[Sequence[int]]:
    for part in lines.parts():
        yield from _flattened(part) if isinstance(part, Lines) else [part]


class Cited(Lines):
    """The lines of `runs`, interleaved, and then the `shared` ones."""

    def __init__(self, runs: Sequence[Sequence[int]], shared: Sequence[Sequence[int]] = ()) -> None:
        self._runs, self._shared = runs, shared

    def __iter__(self) -> Iterator[int]:
        seen = {0}
        for line in chain(_interleaved(self._runs), _interleaved(self._shared)):
            if line not in seen:
                seen.add(line)
                yield line

    def parts(self) -> Iterable[Sequence[int]]:
        return chain(self._runs, self._shared)


def _interleaved(runs: Iterable[Sequence[int]]) -> Iterator[int]:
    runs = iter(runs)
    while some := list(islice(runs, _INTERLEAVED_RUNS)):
        yield from chain.from_iterable(zip_longest(*some, fillvalue=0))
