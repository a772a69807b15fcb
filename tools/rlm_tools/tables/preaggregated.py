"""A large table, pre-aggregated: the rows that agree in some columns are merged into one."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain

from rlm_tools.tables.cited import Cited, CitedLines
from rlm_tools.tables.store import MemoryStore, RowGroups, Store
from rlm_tools.tables.vectors import Coded, Mapped, filled_flags

# The column that says how many rows each stands for.
WEIGHT = "rows merged"


def count_name(summed: str) -> str:
    """The column that says how many values went into each sum."""
    return f"values merged in {summed}"


class Preaggregated(MemoryStore):
    def __init__(self, base: Store, groups: RowGroups) -> None:
        self.base, self.counts, self._groups = base, groups.counts, groups
        self._member_lines = Coded(base.lines(), groups.members)
        super().__init__(base.info, groups.columns, Coded(self._member_lines, groups.starts))

    @classmethod
    def of(cls, base: Store, keys: Iterable[str], summed: Iterable[str]) -> "Preaggregated | None":
        groups = base.row_groups(sorted(keys), sorted(summed))
        return cls(base, groups) if groups else None

    def is_plain(self, name: str) -> bool:
        """Whether a column of `base` has no notes, and a value in every row."""
        if self.column(name).notes:
            return False
        if count_name(name) in self.names():
            return sum(self.column(count_name(name)).values) == len(self._groups.members)
        return 0 not in filled_flags(self.column(name).distinct()[0].values)

    def base_rows(self, rows: Sequence[int]) -> Sequence[int]:
        members = chain.from_iterable(map(self._span, rows))
        return array("i", sorted(map(self._groups.members.__getitem__, members)))

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        runs = Mapped(lambda row: CitedLines((id(self), row), self._member_lines, self._span(row)), rows)
        return Cited(runs)

    def _span(self, row: int) -> range:
        start = self._groups.starts[row]
        return range(start, start + self.counts[row])
