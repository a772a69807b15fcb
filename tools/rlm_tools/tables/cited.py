"""The lines behind computed rows."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, repeat, zip_longest
from typing import Any

from rlm_tools.tables.vectors import Vector

Runs = Sequence[Sequence[int]]

# This many runs take turns, so that the first lines cited show every group, and both sides of a join.
_IN_TURN = 200


class Cited(Vector[int]):
    """Each line once: those of `rows`, and then the `shared` ones. Few are ever shown, so none is stored."""

    def __init__(self, rows: Sequence[Runs], shared: Runs = ()) -> None:
        self._rows, self._shared = rows, shared

    def __iter__(self) -> Iterator[int]:
        seen = {0}
        for line in chain(_in_turn(chain.from_iterable(self._rows)), _in_turn(self._shared)):
            if line not in seen:
                seen.add(line)
                yield line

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
        marks = bytearray(1)
        lines = chain.from_iterable(chain(chain.from_iterable(self._rows), self._shared))
        while batch := list(islice(lines, 50_000)):
            marks += bytes(max(0, max(batch) + 1 - len(marks)))
            deque(map(marks.__setitem__, batch, repeat(1)), maxlen=0)
        return marks.count(1, 1)


def _in_turn(runs: Iterable[Sequence[int]]) -> Iterator[int]:
    runs = iter(runs)
    while some := list(islice(runs, _IN_TURN)):
        yield from chain.from_iterable(zip_longest(*some, fillvalue=0))
