"""A large table, pre-aggregated: the rows that agree in some columns are folded into one."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import chain

from rlm_tools.tables.cited import Cited, CitedLines
from rlm_tools.tables.store import Folds, Held, Store
from rlm_tools.tables.vectors import Coded, Mapped, filled_flags

# The column that says how many rows each stands for.
WEIGHT = "rows folded"


def count_name(summed: str) -> str:
    """The column that says how many values went into each sum."""
    return f"values folded in {summed}"


class Folded(Held):
    def __init__(self, base: Store, folds: Folds) -> None:
        self.base, self.counts, self._folds = base, folds.counts, folds
        self._member_lines = Coded(base.lines(), folds.members)
        super().__init__(base.info, folds.columns, Coded(self._member_lines, folds.starts))

    @classmethod
    def of(cls, base: Store, keys: Iterable[str], summed: Iterable[str]) -> "Folded | None":
        folds = base.folds(sorted(keys), sorted(summed))
        return cls(base, folds) if folds else None

    def is_plain(self, name: str) -> bool:
        """Whether a column of `base` has no notes, and a value in every row."""
        if self.column(name).notes:
            return False
        if count_name(name) in self.names():
            return sum(self.column(count_name(name)).values) == len(self._folds.members)
        return 0 not in filled_flags(self.column(name).distinct()[0].values)

    def base_rows(self, rows: Sequence[int]) -> Sequence[int]:
        members = chain.from_iterable(map(self._span, rows))
        return array("i", sorted(map(self._folds.members.__getitem__, members)))

    def lines_behind(self, rows: Sequence[int]) -> Sequence[int]:
        runs = Mapped(lambda row: CitedLines((id(self), row), self._member_lines, self._span(row)), rows)
        return Cited(runs)

    def _span(self, row: int) -> range:
        start = self._folds.starts[row]
        return range(start, start + self.counts[row])
