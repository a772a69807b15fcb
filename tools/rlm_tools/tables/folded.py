"""A large table in which the rows that agree in some columns stand as one."""

from collections.abc import Mapping, Sequence

from rlm_tools.tables.cited import Block, Cited
from rlm_tools.tables.columns import Column
from rlm_tools.tables.store import Heading, Held
from rlm_tools.tables.vectors import Coded, Mapped

# The column that says how many rows each stands for.
WEIGHT = "rows folded"


def count_name(summed: str) -> str:
    """The column that says how many values went into each sum."""
    return f"values folded in {summed}"


class Folded(Held):
    """Row `n` stands for `counts[n]` of the lines in `members`, from `starts[n]` on."""

    def __init__(
        self,
        heading: Heading,
        columns: Mapping[str, Column],
        members: Sequence[int],
        starts: Sequence[int],
        counts: Sequence[int],
    ) -> None:
        super().__init__(heading, columns, Coded(members, starts))
        self._members, self._starts, self._counts = members, starts, counts

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        return Cited(Mapped(self._block, rows))

    def _block(self, row: int) -> Block:
        start = self._starts[row]
        return Block((id(self), row), self._members, range(start, start + self._counts[row]))
